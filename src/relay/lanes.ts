import { limits } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";

/** What even the smallest step counts for, so that their number is bounded as that of open asks is. */
const LEAST_SIZE = limits.openTextPerSource / limits.openAsksPerSource;

/** Keeps each source's steps in their order, while one of them is slow. A source with no slow step has no lane. */
export class Lanes {
  private readonly ends = new Map<string, Promise<void>>();
  /** The size of what waits, for each credential. */
  private readonly loads = new Map<string, number>();

  get isEmpty(): boolean {
    return this.ends.size === 0;
  }

  /** Resolves when all that this source has in its lane now is done. Undefined if there is nothing. */
  endOf(sourceId: string): Promise<void> | undefined {
    return this.ends.get(sourceId);
  }

  /** Runs `step` when the earlier ones are done. Throws if too much of `owner`'s waits already. */
  add<T>(sourceId: string, owner: string, size: number, step: () => Promise<T>): Promise<T> {
    const { ends, loads } = this;
    const weight = Math.ceil(Math.max(size, LEAST_SIZE));
    const load = loads.get(owner) ?? 0;
    if (load >= limits.openTextPerSource)
      throw new ShoninError("limit_reached", "Too many of this source's calls are still being read.");
    loads.set(owner, load + weight);
    const leave = (): void => {
      const left = (loads.get(owner) ?? 0) - weight;
      if (left > 0) loads.set(owner, left);
      else loads.delete(owner);
      if (ends.get(sourceId) === end) ends.delete(sourceId);
    };
    const done = (ends.get(sourceId) ?? Promise.resolve()).then(step);
    const end = done.then(leave, leave);
    ends.set(sourceId, end);
    return done;
  }
}
