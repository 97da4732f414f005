// Does a hook's work inside the bridge, for a call that a rule or a grant answers at once. It is a source like any other.
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { parseArgs } from "node:util";
import { ShoninSource } from "../../client/source.js";
import { readJoined } from "../../home/joined.js";
import { homeFiles } from "../../home/paths.js";
import { readToken } from "../access.js";
import { nameAndRepoOf } from "../desk/repo.js";
import { payloadOf } from "../hook.js";
import { sessionOf, taskOf } from "../hook-input.js";
import { markersFor, stageAfter } from "../markers.js";
import { permissionFor } from "../permission.js";
import type { Put } from "../profile.js";
import { PROFILES } from "../profiles/index.js";

interface Caller {
  /** What follows `shonin hook`. */
  args: string[];
  folder: string;
  userHome?: string;
  /** The device and inode of its folder, and of its root. */
  marks: string[];
  /** When it stops waiting. */
  until: number;
}

/** Any other flag changes who is asked, so it is an error here. */
const FLAGS = {
  home: { type: "string" },
  wait: { type: "string" },
  "interactive-wait": { type: "string" },
  shortcut: { type: "boolean" },
  sessions: { type: "boolean" },
} as const;

/** It matters only if a file changes between the card and the allow. */
const WAIT_MS = 1000;

export class Shortcut {
  private readonly sources = new Map<string, ShoninSource>();

  constructor(
    private readonly home: string,
    private readonly url: string,
  ) {}

  /** The hook's output. Where the whole hook has to run, it gives nothing or throws, and no ask is raised. */
  async answer(caller: Caller, input: Buffer): Promise<object | undefined> {
    const { home } = this;
    const { values: flags, positionals } = parseArgs({
      args: caller.args,
      options: FLAGS,
      allowPositionals: true,
    });
    const profile = PROFILES.find(({ id }) => id === positionals.join(" "));
    const isLate = Date.now() + WAIT_MS > caller.until;
    if (!profile || !("read" in profile) || isLate || !seesSameFiles(caller) || readJoined(home))
      return undefined;
    const payload = payloadOf(input);
    const event = profile.read(payload);
    if (event.type !== "permission" || !event.use.folder) return undefined;
    // The whole hook stays to see whether the agent takes such an allow.
    if (profile.mayIgnoreAllow?.(payload)) return undefined;

    const markers = markersFor(profile, event, { home, sessions: flags.sessions });
    const session = flags.sessions ? sessionOf(payload)?.session : undefined;
    const { name, repo } = nameAndRepoOf(event.use.folder);
    const id = randomUUID();
    const put: Put = (subject) =>
      this.sourceFor(profile.id).ask({
        ...subject,
        ...taskOf(payload, session && name),
        partOf: session ? { session, repo } : undefined,
        tellsResult: session !== undefined && markers !== undefined,
        via: "hook",
        canHandBack: true,
        onlyAtOnce: true,
        waitMs: WAIT_MS,
        id,
      });
    const decision = await permissionFor(profile, event.use, put, { home });
    if (!decision) return undefined;
    markers?.waiting(id);
    markers?.ended(stageAfter(decision, event.spansTurns));
    return profile.word(decision, payload);
  }

  private sourceFor(agent: string): ShoninSource {
    const source =
      this.sources.get(agent) ??
      new ShoninSource({ url: this.url, token: readToken(homeFiles(this.home).sourceToken), agent });
    this.sources.set(agent, source);
    return source;
  }
}

/** An agent in a container may share this home, and yet see other files under the same names. */
function seesSameFiles({ folder, userHome, marks }: Caller): boolean {
  const own = [folder, "/"].map((each) => statSync(each)).map(({ dev, ino }) => `${dev}:${ino}`);
  return userHome === homedir() && String(own) === String(marks);
}
