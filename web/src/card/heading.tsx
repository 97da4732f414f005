// The top of a card: how the ask stands, and whose work it is.
import type { VNode } from "preact";
import { moment, t } from "../language.js";
import type { Ask } from "../sdk.js";
import { now, waiting } from "../state/bridge.js";
import { linkTo } from "../state/route.js";
import { HoldTimer } from "../ui/parts.js";
import { Marked, Prose } from "../ui/text.js";
import { TimeLeft } from "../ui/time-left.js";
import { agentOf, circumstancesOf, verdictOf } from "../wording.js";

/** From this age on, the card also gives the time of day at which it asked. */
const OLD_MS = 15 * 60_000;

export function Heading({ ask, unclear }: { ask: Ask; unclear: boolean }): VNode {
  const others = waiting.value.filter(({ id }) => id !== ask.id).length;
  const isWaiting = ask.state === "waiting" && !unclear;
  const title = ask.kind === "question" ? t("Question", "回答待ち") : t("Awaiting approval", "承認待ち");
  return (
    <header class="heading">
      <div class="title">
        <h1>{unclear ? t("Outcome unknown", "結果不明") : isWaiting ? title : verdictOf(ask)}</h1>
        {others > 0 && (
          <a class="behind" href={linkTo("queue")}>
            {t(`${others} more`, `ほか${others}件`)}
          </a>
        )}
      </div>
      {!ask.settledAt && !unclear && <Dial ask={ask} />}
      {ask.settledAt && !unclear && (
        <p class="outcome">
          <Marked text={[circumstancesOf(ask), moment(ask.settledAt)].filter(Boolean).join(" · ")} />
        </p>
      )}
    </header>
  );
}

/** The ask's age and the time left, over a tuner's scale that empties. */
function Dial({ ask }: { ask: Ask }): VNode {
  const [start, deadline] = [Date.parse(ask.createdAt), Date.parse(ask.expiresAt)];
  const since = now.value - start >= OLD_MS && moment(ask.createdAt);
  return (
    <div class="dial">
      <span>
        <HoldTimer ask={ask} />{" "}
        {since && <span class="timer">{t(`(since ${since})`, `（${since} から）`)}</span>}
      </span>
      <TimeLeft ask={ask} />
      <div
        class="scale"
        style={{ "--left": `${(100 * Math.max(0, deadline - now.value)) / (deadline - start)}%` }}
      />
    </div>
  );
}

/** The agent, its repo and branch, and its task. It leads to the session. */
export function Origin({ ask }: { ask: Ask }): VNode | null {
  if (!ask.session) return null;
  const { id, repo, branch, task } = ask.session;
  return (
    <a class="origin" href={linkTo("session", id)}>
      <span class="where">
        <strong>
          <Marked text={repo ?? agentOf(ask)} />
        </strong>
        <Marked text={[branch, repo && agentOf(ask)].map((part) => (part ? ` · ${part}` : "")).join("")} />
      </span>
      {task && (
        <span class="task">
          <Prose text={task} />
        </span>
      )}
    </a>
  );
}
