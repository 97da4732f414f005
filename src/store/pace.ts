import { setImmediate as nextTurn } from "node:timers/promises";

/** An ask needs a few turns of the event loop, and may wait this long before each. */
const SLICE_MS = 4;

/** Cuts long work into slices, so that the bridge goes on answering asks. */
export class Pace {
  private sliceEndsAt = performance.now() + SLICE_MS;

  constructor(private readonly signal?: AbortSignal) {}

  get isDue(): boolean {
    return performance.now() >= this.sliceEndsAt;
  }

  /** Lets everything else run, if this slice is used up. It throws once the work has been called off. */
  async breathe(): Promise<void> {
    if (this.isDue) {
      await nextTurn();
      this.sliceEndsAt = performance.now() + SLICE_MS;
    }
    this.signal?.throwIfAborted();
  }
}
