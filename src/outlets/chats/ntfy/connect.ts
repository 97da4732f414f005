import type { OutletNeeds } from "../../outlet.js";
import { press } from "../answers.js";
import { Board } from "../board.js";
import type { Connection, Slot } from "../connection.js";
import { Health } from "../health.js";
import type { NtfySettings } from "../settings.js";
import { NtfyServer } from "./server.js";

/** A message there names no sender, so nothing counts but a button's token, and no text is ever taken. */
export function connectNtfy(needs: OutletNeeds, slot: Slot<NtfySettings>): Connection {
  const settings = slot.get() as NtfySettings;
  const { url, topic, place, credential } = settings;
  const health = new Health("ntfy", needs);
  const service = new NtfyServer(settings, health.signal);
  const choices = () => ({ ...(slot.get() ?? settings), replies: false });
  const board = new Board(needs, { id: place, service, credential, choices }, health);

  // After a restart the server repeats all that it has. That does no harm, since a token works once.
  let since = "all";
  const take = (id: string, token: string): void => {
    since = id;
    if (!health.signal.aborted) needs.background(press(needs, board, token));
  };
  if (credential) needs.background(health.listen((works) => service.follow(since, works, take)));

  return {
    health,
    board,
    probe: () => service.probe(),
    refresh: () => board.redrawAll(),
    status: () => ({ url: `${url}/${topic}`, codeExpiresAt: null, replies: false }),
  };
}
