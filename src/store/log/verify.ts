import type { KeyObject } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { digestOf, isPresentationOf } from "../../consent/index.js";
import type { Ask } from "../../protocol/ask.js";
import type { DecisionMessage } from "../../protocol/decision.js";
import { ShoninError } from "../../protocol/errors.js";
import type { ChainLink, Checkpoint } from "../../protocol/log.js";
import type { RuleMessage } from "../../protocol/rules.js";
import { importPublicKey, isSignedBy } from "../../protocol/signatures.js";
import type { AskRecord, Decision } from "../../queue/record.js";
import { STATE_AFTER } from "../../queue/transitions.js";
import { type ChangeRecord, checkpointHash, type Entry, linkHash, ruleIdOf } from "./chain.js";

interface Verified {
  entries: number;
  signatures: number;
  head: string;
  /** The last entry that was pruned, which these follow. */
  checkpoint?: Pick<Checkpoint, "seq" | "hash">;
}

const CHAT_CHOICES = ["once", "deny", "answer"];

/** Checks a chain link by link. It throws at the first entry that was changed or removed, and names it. */
export class ChainVerifier {
  readonly found: Verified;
  /** A device keeps one key for life, so a second one under its id is a forgery. */
  private readonly keys = new Map<string | null, { publicKey: string; key: KeyObject | null }>();
  /** What each rule that was made so far does. A use can be logged after its rule's removal, so none is taken out. */
  private readonly rules = new Map<string, string>();
  private readonly ruleChanges: ChangeRecord[] = [];
  private lastSeq = 0;
  /** The hash of the checkpoint that the chain started from, until a prune's entry has owned to it. */
  private unclaimed: string | undefined;

  constructor(private readonly bridge: string) {
    this.found = { entries: 0, signatures: 0, head: bridge };
  }

  get head(): string {
    return this.found.head;
  }

  /** Starts from a checkpoint, and not from the first entry. It pauses after each signature. */
  *resume(checkpoint: Checkpoint): Generator<void> {
    const { seq, hash, keys, changes } = checkpoint;
    const changed = new ShoninError("failed", "The checkpoint of the last prune was changed.");
    if (!Number.isInteger(seq) || !Array.isArray(keys) || !Array.isArray(changes)) throw changed;
    for (const { device, publicKey } of keys) this.keyOf(device, publicKey);
    for (const change of changes) {
      if (this.faultInChange(change)) throw changed;
      yield;
    }
    this.lastSeq = seq;
    this.unclaimed = checkpointHash(checkpoint);
    Object.assign(this.found, { head: hash, checkpoint: { seq, hash } });
  }

  /** What another verifier needs to go on from here. */
  checkpoint(): Checkpoint {
    const keys = [...this.keys].map(([device, { publicKey }]) => ({ device, publicKey }));
    return { seq: this.lastSeq, hash: this.head, keys, changes: [...this.ruleChanges] };
  }

  add(link: ChainLink | null): void {
    const expected = this.lastSeq + 1;
    if (typeof link?.body !== "string") throw broken(expected, "was changed: it cannot be read");
    const { seq, body, hash } = link;
    if (seq !== expected) throw broken(expected, "was removed");
    if (linkHash(this.found.head, body) !== hash)
      throw broken(seq, "was changed: its hash does not match", body);
    const entry: Entry = JSON.parse(body);
    if (entry.format !== 1 && entry.format !== 2)
      throw new ShoninError("failed", `Entry ${seq} is from a newer release. Upgrade shonin.`);
    if (entry.seq !== seq) throw broken(seq, "was removed");
    const fault = this.faultInEntry(entry);
    if (fault) throw broken(seq, `was changed: ${fault}`, body);
    this.lastSeq = seq;
    this.found.entries++;
    this.found.head = hash;
  }

  /**
   * `length` is the number that the log gave for its last entry. A prune's own export may end before the entry of
   * the prune before it.
   */
  finish(length: number, isPruned = false): Verified {
    if (this.lastSeq < length) throw broken(this.lastSeq + 1, "was removed");
    if (this.unclaimed && !isPruned) {
      const { seq } = this.found.checkpoint ?? {};
      throw new ShoninError(
        "failed",
        `Entries up to ${seq} were removed, and no prune left this checkpoint.`,
      );
    }
    return this.found;
  }

  private faultInEntry(entry: Entry): string | undefined {
    if (entry.format === 1) return this.faultIn(entry.record);
    if ("change" in entry) return this.faultInChange(entry.change);
    if (entry.prune.checkpoint === this.unclaimed) this.unclaimed = undefined;
    return undefined;
  }

  private faultIn(record: AskRecord): string | undefined {
    const { ask, decisions } = record;
    if (digestOf(ask.shown) !== ask.digest) return "what was shown does not match its digest";
    for (const decision of decisions) {
      if (decision.by.kind === "rule" && !this.hasRulesFor(decision))
        return "no device made the rule that answered it";
      if (decision.by.kind === "chat" && (decision.grant || !CHAT_CHOICES.includes(decision.choice)))
        return "no chat can make that choice";
      if (decision.by.kind !== "device") continue;
      if (!this.isProved(decision, record)) return "a device's signature does not cover it";
      this.found.signatures++;
    }
    const retried = decisions.findLast(({ choice }) => choice === "retry");
    if (!isDeepStrictEqual(ask.retriedBy, retried?.by ?? null))
      return "its retry is not the one that was signed";
    if (ask.by?.kind !== "device" && ask.by?.kind !== "rule" && ask.by?.kind !== "chat") return undefined;
    const winner = decisions.find(({ id }) => id === record.winner);
    const agrees =
      winner?.by.kind === ask.by.kind &&
      winner.by.id === ask.by.id &&
      winner.choice === (ask.choice ?? "hand_back") &&
      winner.text === ask.text &&
      isDeepStrictEqual(winner.grant, ask.grant) &&
      ask.state === (ask.choice ? STATE_AFTER[ask.choice] : "handed_back");
    if (agrees) return undefined;
    return `its outcome is not the one that the ${ask.by.kind === "chat" ? "chat gave" : "device signed"}`;
  }

  private faultInChange(change: ChangeRecord): string | undefined {
    const signed: RuleMessage | undefined = this.isSigned(change)
      ? JSON.parse(change.proof.message)
      : undefined;
    if (signed?.type !== "shonin.rules" || signed.bridge !== this.bridge)
      return "a device's signature does not cover it";
    this.found.signatures++;
    const made = signed.change.op === "add" ? signed.change.rules : [];
    if (made.length > 0) this.ruleChanges.push(change);
    for (const [index, { action }] of made.entries()) this.rules.set(ruleIdOf(change.proof, index), action);
    return undefined;
  }

  private hasRulesFor({ by, rules = [], choice }: Decision): boolean {
    const action = choice === "deny" ? "deny" : "allow";
    return [by.id ?? "", ...rules].every((id) => this.rules.get(id) === action);
  }

  private isSigned({ proof, by }: Pick<ChangeRecord, "proof" | "by">): boolean {
    const key = this.keyOf(by.id, proof.publicKey);
    return key !== null && isSignedBy(key, proof.message, proof.signature);
  }

  /** Null if it is no key, or not the one that this device had before. */
  private keyOf(device: string | null, publicKey: string): KeyObject | null {
    const known = this.keys.get(device) ?? { publicKey, key: importPublicKey(publicKey) };
    this.keys.set(device, known);
    return known.publicKey === publicKey ? known.key : null;
  }

  private isProved(decision: Decision, { ask }: AskRecord): boolean {
    const { proof, by, choice, grant } = decision;
    if (!proof || !this.isSigned({ proof, by })) return false;
    const signed: DecisionMessage = JSON.parse(proof.message);
    const needsDigest = choice !== "deny" && choice !== "hand_back";
    return (
      signed.bridge === this.bridge &&
      signed.ask === ask.id &&
      signed.choice === choice &&
      isDeepStrictEqual(signed.grant, grant) &&
      hasSignedWords(decision, signed, ask) &&
      (!needsDigest || signed.digest === ask.digest)
    );
  }
}

/** The stored text is the signed one, escaped, and with any secret masked. A retry keeps no text. */
function hasSignedWords({ choice, text, option }: Decision, signed: DecisionMessage, { card }: Ask): boolean {
  if (signed.option !== undefined && signed.option !== (option ?? null)) return false;
  if (typeof signed.option === "number") return text === card.options[signed.option];
  if (choice === "retry" || !signed.text) return text === null;
  return text !== null && isPresentationOf(text, signed.text);
}

function broken(seq: number, how: string, body = ""): ShoninError {
  const ask = /"id":"(a\d+-\w+)"/.exec(body)?.[1];
  return new ShoninError("failed", `Entry ${seq}${ask ? ` (ask ${ask})` : ""} ${how}.`);
}
