// An editor that runs an agent through `shonin acp`, and a person who answers its prompts.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { cliPath } from "../../../src/home/paths.js";
import { processes } from "../../../src/home/processes.js";
import { until } from "../../support/scratch.js";

export class Editor {
  /** Every message that it has been sent. */
  readonly received: any[] = [];
  /** The permission requests that it shows. */
  readonly prompts = new Map<unknown, any>();
  /** An editor may go on showing a prompt that has been withdrawn. */
  obeysCancel = true;
  stderr = "";
  session = "";
  readonly exited: Promise<unknown[]>;
  private readonly relay;
  private readonly pending = new Map();
  private serial = 0;

  /** `words` follow `shonin acp`. */
  constructor(
    words: string[],
    private readonly options: { env: Record<string, string | undefined>; cwd: string },
  ) {
    this.relay = spawn(process.execPath, [cliPath, "acp", ...words], options);
    this.exited = once(this.relay, "exit");
    this.relay.stdin.on("error", () => {});
    this.relay.stderr.setEncoding("utf8").on("data", (text) => {
      this.stderr += text;
    });
    createInterface({ input: this.relay.stdout }).on("line", (line) => this.take(JSON.parse(line)));
  }

  async open() {
    await this.request("initialize", { protocolVersion: 1, clientCapabilities: {} });
    await this.newSession();
    return this;
  }

  async newSession() {
    this.session = (await this.request("session/new", { cwd: this.options.cwd, mcpServers: [] })).sessionId;
  }

  /** Resolves with the turn's stop reason. */
  prompt(text: string) {
    const turn = this.request("session/prompt", {
      sessionId: this.session,
      prompt: [{ type: "text", text }],
    });
    const reason = turn.then(({ stopReason }) => stopReason);
    reason.catch(() => {});
    return reason;
  }

  /** Picks the option of this kind in the oldest prompt. */
  async pick(kind: string) {
    const { id, params } = await until(() => [...this.prompts.values()][0], "the editor's prompt");
    const { optionId } = params.options.find((option) => option.kind === kind);
    this.prompts.delete(id);
    this.send({ id, result: { outcome: { outcome: "selected", optionId } } });
  }

  send(message: object) {
    this.relay.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  request(method: string, params: object): Promise<any> {
    const id = this.serial++;
    this.send({ id, method, params });
    const replied = new Promise((resolve, reject) => this.pending.set(id, { resolve, reject }));
    const died = this.exited.then(() => Promise.reject(new Error(`The relay has ended. ${this.stderr}`)));
    return Promise.race([replied, died]);
  }

  async killAgent() {
    for (const { pid, parent, command } of await processes())
      if (parent === this.relay.pid && !command.includes(cliPath)) process.kill(pid, "SIGKILL");
    await this.exited;
  }

  /** An adapter can leave its agent running, and that would go on writing to the scratch home. */
  async close() {
    const family = new Set(this.relay.exitCode === null && !this.relay.signalCode ? [this.relay.pid] : []);
    const all = await processes();
    for (const member of family)
      for (const { pid, parent, command } of all)
        if (parent === member && !command.includes(cliPath)) family.add(pid);
    this.relay.stdin.end();
    this.relay.kill();
    await this.exited;
    for (const { pid } of await processes()) {
      try {
        if (family.has(pid)) process.kill(pid, "SIGKILL");
      } catch {
        // It has just ended.
      }
    }
  }

  private take(message) {
    const { id, method, params, result, error } = message;
    this.received.push(message);
    if (method === "session/request_permission") this.prompts.set(id, message);
    else if (method === "$/cancel_request") {
      if (this.obeysCancel && this.prompts.delete(params.requestId))
        this.send({ id: params.requestId, error: { code: -32800, message: "Request cancelled" } });
    } else if (method && id !== undefined)
      this.send({ id, error: { code: -32601, message: "Method not found" } });
    else if (error) this.pending.get(id)?.reject(new Error(JSON.stringify(error)));
    else if (!method) this.pending.get(id)?.resolve(result);
  }
}

/** What the conformance suite needs of a turn in an editor. */
export function turnIn(editor: Editor, prompt: string) {
  const ended = editor.prompt(prompt);
  return {
    answer: (isYes: boolean) => editor.pick(isYes ? "allow_once" : "reject_once"),
    finished: () => ended,
  };
}
