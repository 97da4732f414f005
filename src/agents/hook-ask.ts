// The hook for a permission request: how long it waits, and what it does about the person's own terminal.
import { randomUUID } from "node:crypto";
import { OUTAGE_MS, openSource } from "./access.js";
import { isAtDesk } from "./desk/presence.js";
import { workplaceOf } from "./desk/repo.js";
import { keepVigil, type Vigil } from "./desk/vigil.js";
import type { HookFlags } from "./hook.js";
import { asideOf, sessionOf, taskOf } from "./hook-input.js";
import { type Markers, stageAfter } from "./markers.js";
import { permissionFor } from "./permission.js";
import type { DeskProfile, HookProfile, Input, Put, ToolUse } from "./profile.js";

interface Request {
  profile: HookProfile;
  payload: Input;
  use: ToolUse;
  spansTurns?: boolean;
  isAside?: boolean;
  markers: Markers | undefined;
  flags: HookFlags;
  /** It aborts when the agent no longer wants an answer. */
  stopped: AbortSignal;
}

export async function askFor(request: Request, reply: (output: object) => void): Promise<void> {
  const { profile, payload, use, markers, flags, stopped } = request;
  const desk = await profile.desk?.();
  if (flags.first === "reviewer" && desk?.hasReviewer?.()) return;
  const [source, vigil] = await Promise.all([
    openSource(profile.id, { ...flags, outageMs: OUTAGE_MS }),
    desk && vigilFor(desk, payload),
  ]);
  const deadline = Date.now() + waitSecondsOf(request, vigil) * 1000;
  const session = flags.sessions ? sessionOf(payload)?.session : undefined;
  const { name, repo, branch } = vigil?.workplace ?? {};
  const terms = {
    ...(request.isAside ? asideOf : taskOf)(payload, session && name),
    partOf: session ? { session, repo, branch } : undefined,
    tellsResult: session !== undefined && markers !== undefined,
    atDesk: vigil?.seat.isInteractive && !vigil.hidesPrompt && isAtDesk(vigil.seat.terminals),
    via: "hook",
    canHandBack: true,
    needsDevice: true,
  } as const;
  let isTurnStopped = false;
  let lastId = "";

  const put: Put = async (subject) => {
    const id = randomUUID();
    lastId = id;
    markers?.waiting(id);
    // An agent does not say whether a Yes came before the Esc that ends this hook.
    const doubt = (): void => source.caution(id, "maybe_answered");
    if (vigil?.seat.isInteractive && !vigil.hidesPrompt) stopped.addEventListener("abort", doubt);
    const endVigil =
      vigil &&
      keepVigil(vigil, {
        caution: (caution) => source.caution(id, caution),
        handBack: () => source.handBack(id),
      });
    try {
      const waitMs = Math.max(1, deadline - Date.now());
      const outcome = await source.ask({ ...subject, ...terms, id, waitMs, signal: stopped });
      isTurnStopped = outcome.cause === "stopped" && !stopped.aborted;
      return outcome;
    } finally {
      endVigil?.();
      stopped.removeEventListener("abort", doubt);
    }
  };
  try {
    const decided = await permissionFor(profile, use, put, flags);
    const decision = isTurnStopped ? desk?.stoppingDenial : decided;
    markers?.ended(stopped.aborted ? null : stageAfter(decision, request.spansTurns));
    if (decision) reply(profile.word(decision, payload));
    if (decision?.behavior === "allow" && vigil?.seat.isInteractive && profile.mayIgnoreAllow?.(payload))
      await (await import("./hook-notice.js")).watchAfterAllow(payload, lastId);
  } finally {
    await source.close();
  }
}

async function vigilFor(desk: DeskProfile, payload: Input): Promise<Vigil | undefined> {
  const folder = sessionOf(payload)?.folder;
  if (!folder) return undefined;
  const [seat, workplace] = await Promise.all([desk.seatOf(payload, process.ppid), workplaceOf(folder)]);
  return { seat, folder, workplace, hidesPrompt: desk.hidesPrompt(payload) };
}

/** A wait that hides the agent's prompt is long only where a key can be noticed, and so can end it. */
function waitSecondsOf({ profile, flags }: Request, vigil: Vigil | undefined): number {
  const { wait = profile.waitSeconds, interactiveWait = wait } = flags;
  const canWaitLong = vigil?.seat.isInteractive && (!vigil.hidesPrompt || vigil.seat.terminals.length > 0);
  return canWaitLong ? interactiveWait : wait;
}
