// Is preparing a card linear in its size? Each shape is timed at 100 kB and at 1 MB: linear is a ratio near 10.
import { prepareCall } from "../dist/consent/index.js";
import { parseJson } from "../dist/protocol/parse.js";
import { interleaved, percentiles, rounded } from "./stats.mjs";

const KEY = Buffer.alloc(32, 1);
const ASKER = { agent: "bench", conversation: "bench" };

/** Pieces numbered from 0, joined until they fill `bytes`. */
function fill(bytes, piece) {
  const pieces = [];
  for (let size = 0; size < bytes; size += Buffer.byteLength(pieces.at(-1)))
    pieces.push(piece(pieces.length));
  return pieces.join("");
}

const shell = (command) => ({ tool: "terminal", arguments: { command } });
const write = (before, after) => ({
  tool: "write_file",
  arguments: { path: "a.txt", content: after },
  files: [{ path: "a.txt", before, after }],
});
const lines = (bytes, word) => fill(bytes, (n) => `${word} line ${n} of an ordinary file\n`);
const scrambled = (n) =>
  Math.imul(n + 1, 0x9e3779b1)
    .toString(36)
    .replace("-", "z");

export const SHAPES = {
  "many commands": (bytes) => shell(fill(bytes, (n) => `rm -f "build/${n}.o" && echo $(date) done\n`)),
  "many paths": (bytes) => shell(`rm ${fill(bytes, (n) => `build/objects/release/module-${n}.o `)}`),
  "one long word": (bytes) => shell(`echo ${"x".repeat(bytes)}`),
  "one long option": (bytes) => shell(`bash -${"c".repeat(bytes)}!`),
  "open here-documents": (bytes) => shell(`cat${" <<E".repeat(bytes / 4)}`),
  "deep nesting": (bytes) => shell(`${"$(".repeat(bytes / 3)}a${")".repeat(bytes / 3)}`),
  "nesting around a long word": (bytes) =>
    shell(`${"$(".repeat(5000)}${"a".repeat(bytes)}${")".repeat(5000)}`),
  "many secrets": (bytes) =>
    shell(fill(bytes, (n) => `API_TOKEN=k1${scrambled(n)}${scrambled(n * 7)} deploy\n`)),
  "hidden characters": (bytes) => shell(`echo ${fill(bytes, () => "p\u0430y\u200b ")}`),
  "Python script": (bytes) => ({
    tool: "execute_code",
    arguments: { code: `token = "hunter2x9"\n${fill(bytes, (n) => `v${n + 1} = f(v${n}, "text")\n`)}` },
  }),
  "Japanese file": (bytes) =>
    write(
      null,
      fill(bytes, (n) => `${n}行目：これは普通の日本語の文章です。\n`),
    ),
  "tab-separated file": (bytes) =>
    write(
      null,
      fill(bytes, (n) => `${n % 97}${n % 20 === 19 ? "\n" : "\t"}`),
    ),
  "small edit": (bytes) => write(lines(bytes, "a"), lines(bytes, "a").replace("line 9 ", "line nine ")),
  "wholly different file": (bytes) => write(lines(bytes, "a"), lines(bytes, "b")),
};

const hereDocument = (line) => (bytes) => shell(`cat > data <<'END'\n${fill(bytes, line)}END`);

/** For calls past the limit. */
export const REFUSED = {
  table: hereDocument((n) => `${n},user ${n},2026-01-01 10:00,an ordinary remark\n`),
  "a secret on each line": hereDocument(
    (n) => `{"id": ${n}, "name": "user ${n}", "token": "k1${scrambled(n)}${scrambled(n * 7)}"}\n`,
  ),
};

const timed = (work) => () => {
  const start = performance.now();
  work();
  return performance.now() - start;
};

function making(call, denyOnly) {
  if (prepareCall(call, ASKER, KEY).card.denyOnly !== denyOnly)
    throw new Error("The card is of the wrong kind.");
  return () => prepareCall(call, ASKER, KEY);
}

/** Ten small cards are timed together, so that they too pay for collecting their garbage. */
async function growthOf(make) {
  const [small, large] = [100_000, 1_000_000].map((bytes) => making(make(bytes), null));
  const tenSmall = () => {
    for (let count = 0; count < 10; count++) small();
  };
  const measures = { ten: timed(tenSmall), one: timed(large) };
  const { ten, one } = await interleaved(measures, { blocks: 3, each: 1 });
  return { ms100kB: rounded(ten.p50 / 10), ms1MB: one.p50, ratio: rounded((10 * one.p50) / ten.p50) };
}

/** Refusing 10 MiB, against reading its message: decoding, checking and parsing it. */
async function refusalOf(make) {
  const call = make(10 * 2 ** 20);
  const message = Buffer.from(JSON.stringify(call));
  const measures = {
    read: timed(() => parseJson(message.toString())),
    refuse: timed(making(call, "too_large")),
  };
  const { read, refuse } = await interleaved(measures, { blocks: 5, each: 1 });
  return { readMs: read.p50, refuseMs: refuse.p50, ratio: rounded(refuse.p50 / read.p50) };
}

/** Median ms: for one short command's card, for each shape at both sizes, and for each refusal. */
export async function measureCard() {
  const short = timed(making(shell("rm -rf /home/user/project/build"), null));
  const results = { shortMs: percentiles(Array.from({ length: 5001 }, short)).p50, refused: {} };
  for (const [shape, make] of Object.entries(SHAPES)) results[shape] = await growthOf(make);
  for (const [shape, make] of Object.entries(REFUSED)) results.refused[shape] = await refusalOf(make);
  return results;
}
