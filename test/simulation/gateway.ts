import { reportFrame } from "../support/fake-plugin.js";

export interface Entry {
  report: any;
  boot: number;
  /** The bridge's decision, once it has been applied. */
  applied?: any;
  ending?: any;
  acknowledged?: boolean;
}

/** Hermes and the plugin, as the link's contract describes them. It knows what really happened. */
export class ModelGateway {
  readonly entries = new Map<string, Entry>();
  boot = 0;

  constructor(private readonly post: (frame) => void) {}

  live() {
    return [...this.entries.values()].filter(({ boot, ending }) => boot === this.boot && !ending);
  }

  raise(command: string, smartDenied: boolean) {
    const report = reportFrame(command, {
      key: `k${this.entries.size}`,
      call: { smartDenied },
    });
    this.entries.set(report.key, { report, boot: this.boot });
    this.post(report);
  }

  end(entry: Entry, ending) {
    entry.ending = ending;
    this.post({ type: "ended", key: entry.report.key, ending });
  }

  receive(frame, refuse: boolean) {
    const entry = this.entries.get(frame.key);
    if (entry?.boot !== this.boot) return;
    if (frame.type === "ack") entry.acknowledged = true;
    else if (entry.ending || entry.applied) return;
    else if (refuse) this.post({ type: "refused", key: frame.key, decision: frame.decision, why: "stale" });
    else entry.applied = frame;
  }

  replay() {
    for (const { report, boot, applied, ending, acknowledged } of this.entries.values()) {
      if (boot === this.boot && !acknowledged)
        this.post({ ...report, deciding: Boolean(applied), ending: ending ?? null });
    }
    this.post({ type: "synced" });
  }
}

export const hasRun = ({ ending }: Entry) => ending?.how === "answered" && ending.choice !== "deny";
