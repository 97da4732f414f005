// One of OpenCode's asks, from its event until its call is over. Its dialog is open all the while, and the first answer wins.
import { randomUUID } from "node:crypto";
import type { ShoninSource, SourceOutcome, SourceRequest } from "../../../client/source.js";
import { valueAt } from "../../../home/values.js";
import type { CallResult } from "../../../protocol/ask.js";
import { OUTAGE_MS, OUTPUT_LENGTH, openSource } from "../../access.js";
import { denial } from "../../denial.js";
import { workplaceOf } from "../../desk/repo.js";
import { watchRepo } from "../../desk/vigil.js";
import type { HookFlags } from "../../hook.js";
import { taskOf } from "../../hook-input.js";
import type { Input, Put } from "../../profile.js";
import { interview, questionsIn } from "../../questions.js";
import { reportFor, unreadable } from "./tools.js";

export type Ending = "allowed" | "denied" | "withdrawn";

export interface Surroundings {
  agent: string;
  flags: HookFlags;
  waitMs: number;
  /** Gives whether OpenCode took the request. */
  post(url: string, body?: object): Promise<boolean>;
  isAtDesk(): Promise<boolean>;
}

export interface Origin {
  id: string;
  session: string;
  /** The session that the person sees. It is another one for a subagent. */
  root: string;
  subagent: unknown;
  folder: string;
}

/** How long OpenCode may take to say what became of an ask whose answer it has refused. */
const EXPLANATION_MS = 2000;

export class Ask {
  /** It resolves when the card has closed, and rejects if there could be none. */
  readonly over: Promise<void>;
  readonly callId: unknown;
  readonly isPermission: boolean;
  ending: Ending | undefined;
  /** Another ask of its session was rejected first, at which OpenCode rejects the rest by itself. */
  isSwept = false;
  private readonly withdrawal = new AbortController();
  private source: ShoninSource | undefined;
  /** The request id of the card that is in the queue. */
  private card: string | undefined;
  private isDelivering = false;
  private isClosed = false;

  constructor(
    readonly origin: Origin,
    message: Input,
    private readonly around: Surroundings,
  ) {
    this.callId = valueAt(message, ["properties", "tool", "callID"]);
    this.isPermission = message.type === "permission.asked";
    this.over = this.relay(message);
  }

  /** OpenCode no longer waits for this ask. It says so for our own answers too. */
  end(ending: Ending): void {
    this.ending ??= ending;
    this.closeCard();
  }

  /** Closes both the card and the dialog. */
  dismiss(): Promise<boolean> {
    this.end("withdrawn");
    return this.isPermission ? this.post("reply", { reply: "reject" }) : this.post("reject");
  }

  async finished(result: CallResult): Promise<void> {
    await this.over.catch(() => {});
    if (!this.card || this.ending !== "allowed") return;
    this.source?.finished(this.card, { ...result, output: result.output?.slice(-OUTPUT_LENGTH) });
    await this.source?.close();
  }

  private async relay(message: Input): Promise<void> {
    const { agent, flags, waitMs, isAtDesk } = this.around;
    const { session, root, subagent, folder } = this.origin;
    // The files are read at once, since OpenCode has already worked out what it will write.
    const report = this.isPermission ? reportFor(message, flags) : undefined;
    const [source, workplace, atDesk] = await Promise.all([
      openSource(agent, { ...flags, outageMs: OUTAGE_MS }),
      workplaceOf(folder),
      isAtDesk(),
    ]);
    const { name, repo, branch } = workplace;
    const task = {
      session_id: root,
      agent_id: root === session ? null : session,
      agent_type: subagent,
      cwd: folder,
    };
    const deadline = Date.now() + waitMs;
    const put = async (subject: Parameters<Put>[0], deliver?: SourceRequest["deliver"]) => {
      const id = randomUUID();
      const onRaised = (): void => {
        this.card = id;
        this.closeCard();
      };
      this.card = undefined;
      const endWatch = watchRepo(folder, workplace, () => source.caution(id, "repo_moved"));
      const outcome = source.ask({
        ...subject,
        ...taskOf(task, flags.sessions ? name : undefined),
        id,
        partOf: flags.sessions ? { session: root, repo, branch } : undefined,
        tellsResult: flags.sessions,
        atDesk,
        via: "hook",
        canHandBack: true,
        needsDevice: true,
        waitMs: Math.max(1, deadline - Date.now()),
        signal: this.withdrawal.signal,
        onRaised,
        // A rule's verdict can come before the word that the ask was raised.
        deliver: deliver && ((verdict) => deliver(verdict).finally(onRaised)),
      });
      return outcome.finally(endWatch);
    };
    this.source = source;
    try {
      if (report) await put(report, (verdict) => this.deliver(verdict));
      else await this.converse(valueAt(message, ["properties", "questions"]), put);
    } finally {
      this.isClosed = true;
      await source.close();
    }
  }

  private async deliver(verdict: SourceOutcome): Promise<boolean> {
    if (this.ending) return false;
    const refusal = denial(verdict, "denied this call, so it was not run");
    // A rejection without a message would end the turn.
    const body =
      verdict.state === "allowed" ? { reply: "once" } : { reply: "reject", message: refusal?.message };
    this.isDelivering = true;
    if (await this.post("reply", body)) return true;
    this.isDelivering = false;
    setTimeout(() => this.end("withdrawn"), EXPLANATION_MS).unref();
    return false;
  }

  private async converse(given: unknown, put: Put): Promise<void> {
    const questions = questionsIn(given);
    if (!questions) throw unreadable("has no questions that can be read");
    const termsOf = ({ multiple, custom }: Input) => ({
      multiple: multiple === true,
      freeText: custom !== false,
    });
    const { answers, cut } = await interview(questions, termsOf, put);
    const refusal = cut && denial(cut.outcome, "declined to answer");
    if (cut && !refusal) return;
    // A rejection has no message, so a reason goes as the answer, where the person's own words are allowed.
    const rest = questions.slice(answers.length);
    const isAnswerable = !cut || (cut.outcome.text?.trim() && rest.every((each) => termsOf(each).freeText));
    const all = [...answers.map(([, picks]) => picks), ...rest.map(() => [refusal?.message])];
    this.isDelivering = true;
    await (isAnswerable ? this.post("reply", { answers: all }) : this.post("reject"));
  }

  private post(verb: string, body?: object): Promise<boolean> {
    const kind = this.isPermission ? "permission" : "question";
    return this.around.post(`/${kind}/${encodeURIComponent(this.origin.id)}/${verb}`, body);
  }

  /** While an answer of ours is on its way, it is not yet known whose answer OpenCode reports. */
  private closeCard(): void {
    const { ending, card, source } = this;
    if (!ending || this.isDelivering || this.isClosed) return;
    if (ending === "withdrawn") this.withdrawal.abort();
    else if (card && ending === "allowed") source?.ran(card);
    else if (card) source?.denied(card, this.isSwept);
  }
}
