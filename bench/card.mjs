// Is preparing a card linear in its size? Each shape is timed at 100 kB and at 1 MB: linear is a ratio near 10.
import { prepareCall } from "../dist/consent/index.js";
import { percentiles, rounded } from "./stats.mjs";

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

const SHAPES = {
  "many commands": (bytes) => shell(fill(bytes, (n) => `rm -f "build/${n}.o" && echo $(date) done\n`)),
  "one long word": (bytes) => shell(`echo ${"x".repeat(bytes)}`),
  "one long option": (bytes) => shell(`bash -${"c".repeat(bytes)}!`),
  "open here-documents": (bytes) => shell(`cat${" <<E".repeat(bytes / 4)}`),
  "deep nesting": (bytes) => shell(`${"$(".repeat(bytes / 3)}a${")".repeat(bytes / 3)}`),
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
  "small edit": (bytes) => write(lines(bytes, "a"), lines(bytes, "a").replace("line 9 ", "line nine ")),
  "wholly different file": (bytes) => write(lines(bytes, "a"), lines(bytes, "b")),
};

function medianMs(work, rounds) {
  const times = Array.from({ length: rounds }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return percentiles(times).p50;
}

/** Median ms: for each shape at both sizes, and for one short command's card. */
export function measureCard() {
  const short = shell("rm -rf /home/user/project/build");
  const shortMs = medianMs(() => prepareCall(short, ASKER, KEY), 5001);
  const shapes = Object.entries(SHAPES).map(([shape, make]) => {
    const [ms100kB, ms1MB] = [100_000, 1_000_000].map((bytes) => {
      const call = make(bytes);
      if (prepareCall(call, ASKER, KEY).card.denyOnly) throw new Error(`"${shape}" was not shown in full.`);
      return medianMs(() => prepareCall(call, ASKER, KEY), 5);
    });
    return [shape, { ms100kB, ms1MB, ratio: rounded(ms1MB / ms100kB) }];
  });
  return { shortMs, ...Object.fromEntries(shapes) };
}
