// An agent names no call in a permission request, and does not tell the hook of a Yes in its terminal.
// So the hook leaves a marker on this host, by which the hook for the finished tool finds the ask.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toJson } from "../consent/json.js";
import { shoninHome } from "../home/paths.js";
import type { HookProfile, Permission } from "./profile.js";

/**
 * In the order in which a finished call is put down to them, when several calls were the same.
 * `released` was allowed or handed back, so its running is no news.
 */
const STAGES = ["released", "waiting", "denied"] as const;
type Stage = (typeof STAGES)[number];

const KEPT_MS = 2 * 86_400_000;

/** Undefined if no hook will say that the tool ran. Without sessions, some agents have only the hook that asks. */
export function markersFor(
  { install }: HookProfile,
  { identity }: { identity?: unknown[] },
  { home = shoninHome(), sessions }: { home?: string; sessions?: boolean },
): Markers | undefined {
  return identity && (sessions || install.events.length > 1) ? new Markers(home, identity) : undefined;
}

/** A call whose identity spans turns keeps its marker only if it was allowed. */
export function stageAfter(decision: Permission | null | undefined, spansTurns?: boolean): Stage | null {
  if (spansTurns && decision?.behavior !== "allow") return null;
  return decision?.behavior === "deny" ? "denied" : "released";
}

/** The markers of one call. Each is an empty file, named `CALL.TIME.REQUEST.STAGE`. */
export class Markers {
  private readonly folder: string;
  private readonly call: string;
  private own: string | undefined;

  /** `identity` is whatever the request and the finished tool's report have in common. */
  constructor(home: string, identity: unknown[]) {
    this.folder = join(home, "asked");
    this.call = createHash("sha256").update(toJson(identity, "sorted")).digest("hex");
  }

  /** Replaces this hook's earlier marker, and any of a denial: a call that is asked about again did not run. */
  waiting(request: string): void {
    this.quietly(() => {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      for (const { name, call, time, stage } of this.list()) {
        const isOver = call === this.call && (stage === "denied" || name === `${this.own}.waiting`);
        if (isOver || Date.now() - time > KEPT_MS) rmSync(join(this.folder, name), { force: true });
      }
      this.own = `${this.call}.${Date.now()}.${request}`;
      writeFileSync(join(this.folder, `${this.own}.waiting`), "", { mode: 0o600 });
    });
  }

  /** Null for a call that will not run. */
  ended(stage: Stage | null): void {
    const path = join(this.folder, `${this.own}`);
    this.quietly(() =>
      stage ? renameSync(`${path}.waiting`, `${path}.${stage}`) : rmSync(`${path}.waiting`),
    );
  }

  /** The call has run. This gives the request that asked about it, if there is one, and whether its ask is unaware. */
  ran(): { request: string; isNews: boolean } | undefined {
    const same = this.list().filter(({ call }) => call === this.call);
    const [marker] = STAGES.flatMap((stage) => same.filter((each) => each.stage === stage));
    if (!marker) return undefined;
    rmSync(join(this.folder, marker.name), { force: true });
    return { request: marker.request ?? "", isNews: marker.stage !== "released" };
  }

  /** Oldest first. */
  private list() {
    return (existsSync(this.folder) ? readdirSync(this.folder).sort() : []).map((name) => {
      const [call, time, request, stage] = name.split(".");
      return { name, call, time: Number(time), request, stage };
    });
  }

  /** Without its marker a card only stays open longer, which is no reason to leave the person unasked. */
  private quietly(work: () => void): void {
    try {
      work();
    } catch {}
  }
}
