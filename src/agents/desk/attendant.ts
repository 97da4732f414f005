// The hooks that tell of a session. The first of them stays for as long as the agent does, to carry out replies and stops.
import { setTimeout as sleep } from "node:timers/promises";
import { ShoninClient } from "../../client/client.js";
import { isAlive } from "../../home/processes.js";
import type { TurnNews } from "../../protocol/source-sessions.js";
import { type BridgeFlags, wayTo } from "../access.js";
import { sessionOf } from "../hook-input.js";
import type { Control, HookProfile, Input, Seat } from "../profile.js";
import { carryOut } from "./orders.js";
import { isAtDesk } from "./presence.js";
import { workplaceOf } from "./repo.js";

const TICK_MS = 1000;
/** The hooks of an agent's last moments get this long to report, before its exit is taken for a death. */
const LAST_WORDS_MS = 4000;
const CONNECT_MS = 15_000;

/** `atMs` is when it happened, by `performance.now()`. */
type Tell = (news: Pick<TurnNews, "event" | "turn">, atMs?: number) => Promise<{ isUnattended: boolean }>;

export async function reportTurn(
  profile: HookProfile,
  payload: Input,
  news: Pick<TurnNews, "event" | "turn">,
  flags: BridgeFlags,
): Promise<void> {
  const [where, desk] = [sessionOf(payload), await profile.desk?.()];
  if (!where || !desk || payload.agent_id != null) return;
  const { session, folder } = where;
  const [seat, { url, token }, { name: conversation }] = await Promise.all([
    desk.seatOf(payload, Number(process.env.SHONIN_HOOK_PARENT) || process.ppid),
    wayTo(flags, news.event.type !== "ended"),
    workplaceOf(folder),
  ]);
  const client = new ShoninClient({ url, identity: { token }, watch: false });
  const own = { agent: profile.id, session, conversation };
  const tell: Tell = async ({ event, turn }, atMs = performance.now()) => {
    const { repo, branch } = await workplaceOf(folder);
    const atDesk = event.type === "finished" && seat.isInteractive && isAtDesk(seat.terminals);
    const agoMs = performance.now() - atMs;
    return client.call("source.turn", {
      ...own,
      turn,
      agoMs,
      folder,
      repo,
      branch,
      event: { ...event, ...(atDesk && { atDesk }) },
    });
  };
  const patience = setTimeout(() => client.close(), CONNECT_MS);
  try {
    await client.connect().finally(() => clearTimeout(patience));
    if (!(await tell(news, 0)).isUnattended) return;
    const control = desk.controlOf(payload, seat);
    const attend = async (): Promise<void> => {
      const attendance = { ...own, ...control.abilities, stopsAtAsk: desk.stoppingDenial !== undefined };
      if (!(await client.call("source.attend", attendance)).accepted) client.close();
    };
    client.on("source.order", (order) => {
      if (order.op === "leave") return client.close();
      const atMs = performance.now();
      const tookUp = () =>
        control.replyStartsTurn && tell({ event: { type: "prompt", text: order.text } }, atMs);
      carryOut(order, control, client, tookUp).catch(() => {});
    });
    client.on("connection", (state) => state === "online" && attend().catch(() => {}));
    await attend();
    await stay(client, seat, control, tell);
  } finally {
    client.close();
  }
}

/** Returns once the agent has gone, or the bridge has no more use for this process. */
async function stay(client: ShoninClient, seat: Seat, control: Control, tell: Tell): Promise<void> {
  const isWanted = (): boolean => client.connection !== "closed" && client.connection !== "refused";
  const lives = (): boolean =>
    seat.server === undefined
      ? seat.pids.some(isAlive)
      : isAlive(seat.server) && (seat.pids.some(isAlive) || Boolean(control.isWorking?.()));
  for (let isLast = false; isWanted() && !isLast; await sleep(isLast ? LAST_WORDS_MS : TICK_MS)) {
    isLast = !lives();
    const news = client.connection === "online" && control.poll?.();
    if (news) await tell(news).catch(() => {});
  }
  if (isWanted()) await tell({ event: { type: "ended", died: true } });
}
