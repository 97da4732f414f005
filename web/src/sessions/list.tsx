import type { VNode } from "preact";
import { moment, t } from "../language.js";
import type { Session } from "../sdk.js";
import { gateways } from "../state/bridge.js";
import { linkTo } from "../state/route.js";
import { Problem } from "../ui/parts.js";
import { Prose } from "../ui/text.js";
import { Place, Standing, titleOf } from "./facts.js";
import { useSessions } from "./live.js";
import "../styles/sessions.css";

/** More than two lines of a row can hold. */
const PREVIEW_LENGTH = 300;

/** Every session of every agent. Those that need the person come first. */
export function Sessions(): VNode {
  const { sessions, error } = useSessions();
  const groups: Record<Session["state"], string> = {
    waiting: t("Waiting for your answer", "回答を待っています"),
    finished: t("Your turn", "あなたの番です"),
    working: t("At work", "作業しています"),
    ended: t("Earlier", "終了したセッション"),
  };
  return (
    <div class="screen">
      <header class="lead">
        <h1>{t("Sessions", "セッション")}</h1>
        {gateways.value.some(({ plugin }) => plugin) && (
          <a class="button" href={linkTo("chat")}>
            {t("Chat with Hermes", "Hermes と会話")}
          </a>
        )}
      </header>
      <Problem error={error} />
      {Object.entries(groups).map(([state, heading]) => {
        const members = (sessions ?? [])
          .filter((session) => session.state === state)
          .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
        return (
          members.length > 0 && (
            <section class="group" key={state}>
              <h2>{heading}</h2>
              <ul class="entries">
                {members.map((session) => (
                  <SessionRow key={session.id} session={session} />
                ))}
              </ul>
            </section>
          )
        );
      })}
      {sessions?.length === 0 && (
        <p class="empty">
          {t(
            "No agent has started a session yet. Connect one with shonin connect, then start it as usual.",
            "セッションはまだありません。shonin connect でエージェントをつなぎ、いつもどおり起動してください。",
          )}
        </p>
      )}
    </div>
  );
}

/** A row has no room to draw Markdown, so the commonest of its marks are left out. */
function previewOf(message: string): string {
  return message
    .slice(0, PREVIEW_LENGTH)
    .replace(/^(?:#+ |```.*)|\*\*|`/gm, "")
    .replace(/^ *[-*] /gm, "• ");
}

function SessionRow({ session }: { session: Session }): VNode {
  return (
    <li>
      <a class="entry session-row" href={linkTo("session", session.id)}>
        <span class="name clamped">
          <Prose text={titleOf(session)} />
        </span>
        <span class="timer">{moment(session.updatedAt)}</span>
        <span class="session-facts">
          <Place session={session} />
          <Standing session={session} />
        </span>
        {session.lastMessage && (
          <span class="gist clamped">
            <Prose text={previewOf(session.lastMessage)} />
          </span>
        )}
      </a>
    </li>
  );
}
