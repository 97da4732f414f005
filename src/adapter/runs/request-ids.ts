import { randomUUID } from "node:crypto";
import type { AnswerTarget, RunEvent } from "./api.js";

export const NEEDS_PLUGIN =
  "This Hermes words a run's approval in a newer form, which does not say enough for a safe allow. " +
  "Without the plugin its asks can only be denied.";

/** An ask's key holds the id that Hermes gave it, so that the id outlasts a restart of the bridge. */
export function keyFor({ request_id, prompt_id, execution_generation }: RunEvent): string {
  if (prompt_id) return `prompt ${execution_generation} ${prompt_id}`;
  return request_id ? `request ${request_id}` : randomUUID();
}

export function targetOf(key: string): AnswerTarget {
  const [, generation, request_id] = /^(?:request|prompt (\d+)) (.+)$/s.exec(key) ?? [];
  return { request_id, execution_generation: generation === undefined ? undefined : Number(generation) };
}

/** What is known of how one Hermes takes an answer. No capability says whether it heeds an id; only an echo does. */
export class RequestIds {
  /** Whether its last reply to an id echoed that id. */
  areHeeded = false;
  hasNewerForm = false;
  private features = "";

  /** Other features mean another release, which has yet to echo. Null: it does not answer, and may be restarting. */
  noteFeatures(features: Record<string, unknown> | null): void {
    const text = JSON.stringify(features);
    this.areHeeded &&= text === this.features;
    this.features = text;
    if (features) this.hasNewerForm = features.run_unknown_resolution === true;
  }
}
