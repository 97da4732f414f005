import { pino } from "pino";
import { PROFILES } from "../../src/agents/profiles/index.js";
import { startBridge } from "../../src/bridge/bridge.js";
import { TestBridge } from "./bridge.js";

/** A bridge in this process, for tests that replace `fetch` or the clock. */
export class InProcessBridge extends TestBridge {
  running!: Awaited<ReturnType<typeof startBridge>>;

  async start(hermes?) {
    this.running = await startBridge({
      home: this.home,
      settings: { port: 0 },
      logger: pino({ enabled: false }),
      agents: PROFILES,
      hermes,
    });
    return this;
  }

  override async kill() {
    await this.running?.stop();
  }
}
