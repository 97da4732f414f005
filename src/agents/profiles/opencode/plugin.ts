// Shōnin's plugin for OpenCode. `shonin connect opencode` writes it, and `shonin disconnect opencode` removes it.
// It passes OpenCode's events to a process of Shōnin's, a line each, and makes the requests that this process asks for.
// If that process fails, OpenCode's own dialog is still open.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** `connect` defines it, on the first line of the installed file. */
declare const COMMAND: [string, ...string[]];

/** What is used of OpenCode's interface. */
export interface Context {
  directory: string;
  /** The terminal interface opens no port, and the public client lacks the routes for a reason and for questions. */
  client: {
    _client: { post(request: { url: string; body: unknown }): Promise<{ response?: { ok: boolean } }> };
  };
}
interface CallId {
  sessionID?: string;
  callID?: string;
}
interface Part extends CallId {
  type: string;
  time?: { end?: number };
  state?: { status: string };
}
interface Event {
  type: string;
  properties?: CallId & {
    tool?: CallId;
    part?: Part;
  };
}

const TOLD = /^(?:(?:permission|question)\.\w+|session\.(?:created|updated|idle|error|deleted)|ShoninProbe)$/;
/** Only these start the process, so one that cannot start does not warn at every event. */
const STARTS_HOST = /^(?:\w+\.asked|chat\.message|ShoninProbe)$/;

export async function ShoninPlugin({ client, directory }: Context) {
  /** The arguments are read only when the call asks, since a later plugin may still change them. */
  let calls: (CallId & { tool: string; args: unknown; hasAsked?: boolean })[] = [];
  let servers: string[] = [];
  let host: ChildProcessWithoutNullStreams | undefined;

  async function post(url: string, body: unknown): Promise<boolean> {
    try {
      return (await client._client.post({ url, body })).response?.ok === true;
    } catch {
      return false;
    }
  }

  function start(): ChildProcessWithoutNullStreams {
    const [program, ...args] = COMMAND;
    const child = spawn(program, args);
    const warn = (message: string) =>
      post("/tui/show-toast", { title: "Shōnin", message, variant: "warning" });
    const forget = (): void => {
      if (host === child) host = undefined;
    };
    child.on("exit", forget).on("error", ({ message }) => warn(message).then(forget));
    child.stdin.on("error", forget);
    createInterface({ input: child.stderr }).on("line", warn);
    createInterface({ input: child.stdout }).on("line", async (line) => {
      const { id, url, body } = line.startsWith("{") ? JSON.parse(line) : ({} as never);
      if (url) child.stdin.write(`${JSON.stringify({ type: "posted", id, ok: await post(url, body) })}\n`);
    });
    return child;
  }

  /** It never throws, since that would fail OpenCode's turn. */
  function tell(message: { type: string } & Record<string, unknown>): void {
    try {
      if (STARTS_HOST.test(message.type)) host ??= start();
      host?.stdin.write(
        `${JSON.stringify({ ...message, directory, servers, argv: process.argv.slice(2) })}\n`,
      );
    } catch {}
  }

  const callsOf = (sessionID?: string, callID?: string) =>
    calls.filter((call) => call.sessionID === sessionID && call.callID === callID);

  return {
    async config({ mcp }: { mcp?: object }) {
      servers = Object.keys(mcp ?? {});
    },
    async "chat.message"(
      { sessionID, agent, model, variant }: Record<string, unknown>,
      output: { parts: Part[] },
    ) {
      const parts = output.parts.filter(({ type }) => type === "text");
      tell({ type: "chat.message", properties: { sessionID, parts, manner: { agent, model, variant } } });
    },
    async "tool.execute.before"(input: CallId & { tool: string }, { args }: { args: unknown }) {
      calls.push({ ...input, args });
    },
    async event({ event }: { event: Event }) {
      const { sessionID, tool, part } = event.properties ?? {};
      if (TOLD.test(event.type)) {
        const asking = tool ? callsOf(sessionID, tool.callID) : [];
        for (const call of asking) call.hasAsked = true;
        tell({ ...event, calls: asking });
      }
      if (event.type === "session.idle") calls = calls.filter((call) => call.sessionID !== sessionID);
      if (part?.type === "text" && part.time?.end) tell({ ...event });
      if (part?.state?.status === "completed" || part?.state?.status === "error") {
        const over = callsOf(part.sessionID, part.callID);
        calls = calls.filter((call) => !over.includes(call));
        if (over.some(({ hasAsked }) => hasAsked)) tell({ ...event });
      }
    },
    async dispose() {
      host?.stdin.end();
    },
  };
}
