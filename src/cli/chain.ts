// The log's chain as a stream: from the bridge, to a file, and from a file. An export is JSON Lines.
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { type ChainLink, type ShoninClient, ShoninError } from "../client/index.js";
import { ChainVerifier, type Verified } from "../store/log/verify.js";

interface Header {
  type: "shonin.log";
  /** The highest format of any entry. */
  format: number;
  bridge: string;
  length: number;
}

/** A header, then the links in order. A line that is not JSON comes as null. */
type Chain = AsyncIterable<Header | ChainLink | null>;

export async function* liveChain(client: ShoninClient): AsyncGenerator<Header | ChainLink> {
  let page = await client.call("log.chain", { after: 0 });
  const { bridge, length, format = 1 } = page;
  yield { type: "shonin.log", format, bridge, length };
  for (let last = page.links.at(-1); last; last = page.links.at(-1)) {
    yield* page.links.filter(({ seq }) => seq <= length);
    if (last.seq >= length) return;
    page = await client.call("log.chain", { after: last.seq });
  }
}

export async function* fileChain(file: string): Chain {
  if (!existsSync(file)) throw new ShoninError("failed", `There is no file ${file}.`);
  for await (const line of createInterface({
    input: createReadStream(file),
    crlfDelay: Number.POSITIVE_INFINITY,
  })) {
    if (line.trim() === "") continue;
    try {
      yield JSON.parse(line.trim());
    } catch {
      yield null;
    }
  }
}

/** Resolves with the number of entries. */
export async function exportChain(client: ShoninClient, file: string): Promise<number> {
  if (existsSync(file)) throw new ShoninError("failed", `${file} already exists. Name a new file.`);
  let entries = -1;
  async function* lines(): AsyncGenerator<string> {
    for await (const item of liveChain(client)) {
      entries++;
      yield `${JSON.stringify(item)}\n`;
    }
  }
  await pipeline(lines(), createWriteStream(file, { flags: "wx", mode: 0o600 }));
  return entries;
}

export async function verifyChain(chain: Chain, knownHead?: string): Promise<Verified> {
  let start: { verifier: ChainVerifier; length: number } | undefined;
  let holdsHead = knownHead === undefined;
  for await (const item of chain) {
    if (start) start.verifier.add(item as ChainLink | null);
    else start = begin(item as Header | null);
    holdsHead ||= start.verifier.head === knownHead;
  }
  const { verifier, length } = start ?? begin(null);
  const verified = verifier.finish(length);
  if (!holdsHead)
    throw new ShoninError("failed", "The chain does not hold that head: it was cut short or rewritten.");
  return verified;
}

function begin(header: Header | null): { verifier: ChainVerifier; length: number } {
  if (header?.type !== "shonin.log")
    throw new ShoninError("failed", "This is not an export of `shonin log --export`.");
  if (header.format !== 1 && header.format !== 2)
    throw new ShoninError("failed", "This export is from a newer release. Upgrade shonin.");
  return { verifier: new ChainVerifier(header.bridge), length: header.length };
}
