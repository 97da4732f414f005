// One direction of the pipe. Bytes pass as they came, while each line is read and others can be put in between.
import { Transform, type TransformCallback } from "node:stream";
import { limits } from "../../protocol/constants.js";

const NEWLINE = 10;
const HEAD_BYTES = 4096;

export interface LineReader {
  /** Asked as a line begins. If true, none of it is passed on before `read` has seen it. */
  mayAlter(): boolean;
  /** Is given each line with its ending, and calls `pass` with whatever should go on in its place. */
  read(line: Buffer, pass: (bytes: Buffer) => void): void;
  /** Is given the start of a line that is too long to read. */
  skip(head: Buffer): void;
}

export class Lines extends Transform {
  private parts: Buffer[] = [];
  private size = 0;
  /** Part of a line has gone out, so nothing can be put in until it ends. */
  private isMidLine = false;
  private isOver = false;
  private inserts: Buffer[] = [];

  constructor(private readonly reader: LineReader) {
    super();
  }

  insert(line: Buffer): void {
    if (this.isMidLine) this.inserts.push(line);
    else if (!this.isOver) this.push(line);
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      this.addPart(chunk.subarray(start, end));
      if (chunk[end - 1] === NEWLINE) this.finishLine();
      start = end;
    }
    done();
  }

  override _flush(done: TransformCallback): void {
    this.isOver = true;
    if (this.size > 0) this.finishLine();
    done();
  }

  private addPart(part: Buffer): void {
    if (this.size === 0) this.isMidLine = !this.reader.mayAlter();
    if (this.isMidLine) this.push(part);
    const wasReadable = this.size <= limits.sourceFrameBytes;
    this.size += part.length;
    if (!wasReadable) return;
    this.parts.push(part);
    if (this.size <= limits.sourceFrameBytes) return;
    if (!this.isMidLine) for (const held of this.parts) this.push(held);
    this.isMidLine = true;
    this.reader.skip(Buffer.concat(this.parts.splice(0), HEAD_BYTES));
  }

  private finishLine(): void {
    const { parts, isMidLine: hasGone } = this;
    this.parts = [];
    this.size = 0;
    this.isMidLine = false;
    for (const line of this.inserts.splice(0)) this.insert(line);
    if (parts.length > 0) this.reader.read(Buffer.concat(parts), (bytes) => hasGone || this.push(bytes));
  }
}
