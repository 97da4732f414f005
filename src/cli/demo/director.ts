// Plays the scenes as a paired device would: it sends each request, and reports what became of the files.
import { setTimeout as sleep } from "node:timers/promises";
import type { Ask, ShoninClient } from "../../client/index.js";
import { messageOf } from "../../protocol/errors.js";
import type { Scene } from "./scenes.js";

/** After this, the next scene starts without waiting for the ask of the one before. */
const PATIENCE_MS = 30_000;

interface Take {
  scene: Scene;
  ask?: Ask;
  ended: boolean;
}

export class Director {
  /** By conversation. */
  private readonly takes = new Map<string, Take>();

  constructor(
    private readonly client: ShoninClient,
    private readonly scenes: Scene[],
    private readonly say: (line: string) => void,
  ) {
    const follow = (ask: Ask) => {
      const take = this.takes.get(ask.conversation.id);
      if (take) Object.assign(take, { ask, ended: false });
    };
    client.on("ask", follow);
    client.on("closed", follow);
    client.on("activity", ({ kind, conversation }) => {
      const take = this.takes.get(conversation);
      if (take && (kind === "turn_ended" || kind === "turn_failed")) this.report(take);
    });
  }

  /** Starts, in order, each scene that is not under way. */
  async playAll(): Promise<void> {
    for (const scene of this.scenes) {
      const underWay = [...this.takes.values()].some((take) => take.scene === scene && !take.ended);
      if (!underWay) await this.play(scene);
    }
  }

  private async play(scene: Scene): Promise<void> {
    scene.prepare();
    const text = scene.request;
    const { conversation } = await (scene.path === "run"
      ? this.client.call("runs.start", { text })
      : this.client.call("chat.send", { text, conversation: scene.name }));
    const ask = this.client.asks.find((each) => each.conversation.id === conversation);
    const take: Take = { scene, ask, ended: false };
    this.takes.set(conversation, take);
    const deadline = Date.now() + PATIENCE_MS;
    while (!take.ask && !take.ended && Date.now() < deadline) await sleep(50);
  }

  private report(take: Take): void {
    const { scene, ask } = take;
    take.ended = true;
    this.say(`${scene.name}: ${outcome(ask)}. On the disk, ${scene.inspect()}.`);
    if (ask?.state !== "expired" || ask.retriedBy) return;
    this.play(scene).catch((error) => this.say(`${scene.name}: cannot ask again: ${messageOf(error)}`));
  }
}

function outcome(ask: Ask | undefined): string {
  if (!ask) return "Hermes did not ask";
  if (ask.retriedBy) return `tried again by ${ask.retriedBy.name}`;
  if (ask.state === "expired") return "expired, so it is asked again";
  return ask.by ? `${ask.state} by ${ask.by.name}` : ask.state;
}
