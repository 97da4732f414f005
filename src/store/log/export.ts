// The chain as a stream: to a file, from a file, and through the verifier. An export is JSON Lines.
import { createReadStream, existsSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { messageOf, ShoninError } from "../../protocol/errors.js";
import type { ChainLink, Checkpoint } from "../../protocol/log.js";
import { ChainVerifier } from "./verify.js";

interface Header {
  type: "shonin.log";
  /** The highest format of any entry. */
  format: number;
  bridge: string;
  /** The number of the last entry. */
  length: number;
  checkpoint?: Checkpoint;
  /** A prune wrote this, so the log goes on elsewhere. */
  pruned?: true;
}

/** A header, then the links in order. A line that is not JSON comes as null. */
export type Chain = AsyncIterable<Header | ChainLink | null>;

const WRITE_CHARACTERS = 100_000;
/** An ask's commit waits for the disk, so a large export is not left for one sync at its end. */
const WRITES_PER_SYNC = 100;

export async function* fileChain(file: string): Chain {
  if (!existsSync(file)) throw new ShoninError("failed", `There is no file ${file}.`);
  let rest = "";
  for await (const chunk of createReadStream(file, "utf8") as AsyncIterable<string>) {
    const lines = chunk.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.trim()) yield itemIn(line);
  }
  if (rest.trim()) yield itemIn(rest);
}

function itemIn(line: string): Header | ChainLink | null {
  try {
    return JSON.parse(line.trim());
  } catch {
    return null;
  }
}

/**
 * The file appears whole and synced to disk, or not at all. `check` reads the draft first, and may throw.
 * Resolves with the number of entries.
 */
export async function writeChain(
  chain: Chain,
  file: string,
  check?: (draft: string) => Promise<void>,
): Promise<number> {
  const draft = `${file}.partial`;
  let entries = -1;
  try {
    await rm(draft, { force: true });
    const handle = await open(draft, "wx", 0o600);
    try {
      let [text, writes] = ["", 0];
      for await (const item of chain) {
        entries++;
        text += `${JSON.stringify(item)}\n`;
        if (text.length < WRITE_CHARACTERS) continue;
        await handle.appendFile(text);
        text = "";
        if (++writes % WRITES_PER_SYNC === 0) await handle.sync();
      }
      await handle.appendFile(text);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await check?.(draft);
    await rename(draft, file);
    return entries;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error instanceof ShoninError
      ? error
      : new ShoninError("failed", `Cannot write ${file}: ${messageOf(error)}`);
  }
}

interface VerifyOptions {
  /** A head that the chain must hold. */
  head?: string;
  /** Runs after each check, with the number of entries done and of all entries. */
  step?(done: number, total: number): void | Promise<void>;
}

/** Resolves with the verifier at the chain's end, or throws at the first fault. */
export async function verifyChain(chain: Chain, { head, step }: VerifyOptions = {}): Promise<ChainVerifier> {
  let start: { verifier: ChainVerifier; header: Header } | undefined;
  let holdsHead = head === undefined;
  for await (const item of chain) {
    if (start) start.verifier.add(item as ChainLink | null);
    else start = await begin(item as Header | null, step);
    const { verifier, header } = start;
    holdsHead ||= verifier.head === head;
    await step?.(verifier.found.entries, header.length - (header.checkpoint?.seq ?? 0));
  }
  const { verifier, header } = start ?? (await begin(null));
  verifier.finish(header.length, header.pruned);
  if (holdsHead) return verifier;
  const orPruned = header.checkpoint
    ? " If the head is older than the last prune, check that prune's export."
    : "";
  throw new ShoninError(
    "failed",
    `The chain does not hold that head: it was cut short or rewritten.${orPruned}`,
  );
}

async function begin(
  header: Header | null,
  step?: VerifyOptions["step"],
): Promise<{ verifier: ChainVerifier; header: Header }> {
  if (header?.type !== "shonin.log")
    throw new ShoninError("failed", "This is not an export of `shonin log --export`.");
  if (header.format !== 1 && header.format !== 2)
    throw new ShoninError("failed", "This export is from a newer release. Upgrade shonin.");
  const verifier = new ChainVerifier(header.bridge);
  const { checkpoint, length } = header;
  if (checkpoint) for (const _ of verifier.resume(checkpoint)) await step?.(0, length - checkpoint.seq);
  return { verifier, header };
}
