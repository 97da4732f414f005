import { readdirSync, readFileSync } from "node:fs";

export const eventsIn = (stream) =>
  [...stream.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));

/** What one release of Hermes really sent. */
export function recordingsOf(release) {
  const folder = new URL(`../fixtures/hermes-${release}/`, import.meta.url);
  const recordingNames = (suffix) =>
    readdirSync(folder).flatMap((file) => (file.endsWith(suffix) ? [file.slice(0, -suffix.length)] : []));
  const recorded = (name) => JSON.parse(readFileSync(new URL(`${name}.json`, folder), "utf8"));
  return {
    recordingNames,
    recorded,
    recordedStream: (name) => readFileSync(new URL(`${name}.sse`, folder), "utf8"),
    /** Every recorded HTTP exchange. */
    exchanges: () => recordingNames(".json").flatMap((name) => recorded(name).http ?? []),
  };
}

export const { recordingNames, recorded, recordedStream, exchanges } = recordingsOf("0.19.0");
