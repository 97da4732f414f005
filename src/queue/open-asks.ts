import { limits } from "../protocol/constants.js";
import { ShoninError } from "../protocol/errors.js";
import type { AskDraft, AskRecord } from "./record.js";

interface OfSource {
  byKey: Map<string, AskRecord>;
  textLength: number;
}

/** The open asks in memory, in order, with the indexes that keep each step's cost flat. */
export class OpenAsks {
  private readonly byId = new Map<string, AskRecord>();
  private readonly bySource = new Map<string, OfSource>();

  all(): AskRecord[] {
    return [...this.byId.values()];
  }

  get(id: string): AskRecord | undefined {
    return this.byId.get(id);
  }

  ofSource(sourceId: string): AskRecord[] {
    return [...(this.bySource.get(sourceId)?.byKey.values() ?? [])];
  }

  find(sourceId: string, key: string): AskRecord | undefined {
    return this.bySource.get(sourceId)?.byKey.get(key);
  }

  put(record: AskRecord): void {
    const { ask, key } = record;
    const source = this.bySource.get(ask.source.id) ?? { byKey: new Map(), textLength: 0 };
    if (!this.byId.has(ask.id)) source.textLength += ask.shown.length;
    source.byKey.set(key, record);
    this.bySource.set(ask.source.id, source);
    this.byId.set(ask.id, record);
  }

  remove({ ask, key }: AskRecord): void {
    const source = this.bySource.get(ask.source.id);
    if (!source || !this.byId.delete(ask.id)) return;
    source.byKey.delete(key);
    source.textLength -= ask.shown.length;
    if (source.byKey.size === 0) this.bySource.delete(ask.source.id);
  }

  /** Takes changes back, newest first. */
  restore(changes: { record: AskRecord; before: AskRecord | undefined }[]): void {
    for (const { record, before } of changes) {
      if (before) this.put(before);
      else this.remove(record);
    }
    if (!changes.some(({ record, before }) => before && record.ask.settledAt)) return;
    // An ask that was put back after its removal has lost its place.
    for (const record of this.all().sort((a, b) => a.ask.seq - b.ask.seq)) {
      this.remove(record);
      this.put(record);
    }
  }

  checkRoomFor(draft: AskDraft): void {
    const source = this.bySource.get(draft.source.id);
    if (!source) return;
    if (source.byKey.size >= limits.openAsksPerSource) {
      throw new ShoninError("limit_reached", `This source already has ${source.byKey.size} open asks.`);
    }
    if (source.textLength + draft.shown.length > limits.openTextPerSource) {
      throw new ShoninError(
        "limit_reached",
        "This source's open asks already hold as much text as is allowed.",
      );
    }
  }
}
