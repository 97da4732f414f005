import { readdirSync, readFileSync } from "node:fs";

const folder = new URL("../fixtures/hermes-0.19.0/", import.meta.url);

export const recordingNames = (suffix) =>
  readdirSync(folder).flatMap((file) => (file.endsWith(suffix) ? [file.slice(0, -suffix.length)] : []));

export const recorded = (name) => JSON.parse(readFileSync(new URL(`${name}.json`, folder), "utf8"));

export const recordedStream = (name) => readFileSync(new URL(`${name}.sse`, folder), "utf8");

export const eventsIn = (stream) =>
  [...stream.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));

/** Every recorded HTTP exchange. */
export const exchanges = () => recordingNames(".json").flatMap((name) => recorded(name).http ?? []);
