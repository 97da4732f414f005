// One session, opened.
import type { ComponentChildren, VNode } from "preact";
import { t } from "../language.js";
import type { Session } from "../sdk.js";
import { client, openAsks } from "../state/bridge.js";
import { kept } from "../state/kept.js";
import { linkTo } from "../state/route.js";
import { Problem } from "../ui/parts.js";
import { Prose } from "../ui/text.js";
import { ReplyBox, type Replying, Stop, Suspended } from "./controls.js";
import { Place, Standing, titleOf } from "./facts.js";
import { belongsTo, useHistory, useSessions } from "./live.js";
import { Transcript } from "./transcript.js";
import "../styles/sessions.css";

const isPlain = kept("localStorage", "plain-replies", false);

export function OneSession({ value: id }: { value: string }): VNode {
  const { sessions, error } = useSessions();
  const session = sessions?.find((each) => each.id === id);
  if (!session) {
    return (
      <div class="screen welcome">
        <h1>
          {sessions
            ? t("This session is not known", "このセッションは見つかりません")
            : t("Reading…", "読み込み中…")}
        </h1>
        <Problem error={error} />
        <a class="button" href={linkTo("sessions")}>
          {t("All sessions", "セッション一覧")}
        </a>
      </div>
    );
  }
  const stillWorking = t(
    "You can send it once the turn has finished. Your draft is kept.",
    "ターンが終わると送信できます。下書きは残ります。",
  );
  return (
    <Conversation
      id={id}
      title={titleOf(session)}
      session={session}
      whenEmpty={t("Nothing has been said yet.", "まだやりとりはありません。")}
      replying={{
        key: `reply:${id}`,
        ability: session.reply,
        notYet: session.state === "working" ? stillWorking : undefined,
        send: (text) => client.call("sessions.reply", { id, text }),
      }}
    />
  );
}

interface ConversationProps {
  id: string | undefined;
  title: string;
  /** A chat has none until its first message. */
  session: Session | undefined;
  whenEmpty: string;
  replying: Replying;
  /** More for the heading. */
  children?: ComponentChildren;
}

export function Conversation({
  id,
  title,
  session,
  whenEmpty,
  replying,
  children,
}: ConversationProps): VNode {
  const history = useHistory(id);
  const [ask, ...others] = openAsks.value.filter((each) => id && belongsTo(each, id));
  const askFirst = t(
    "Answer the ask first. Your draft is kept.",
    "先に確認に回答してください。下書きは残ります。",
  );
  return (
    <div class="conversation">
      <header class="conversation-head">
        <a class="link back" href={linkTo("sessions")} aria-label={t("All sessions", "セッション一覧")}>
          ‹
        </a>
        <h1 class="clamped">
          <Prose text={title} />
        </h1>
        <button
          type="button"
          class="link"
          aria-pressed={isPlain.value}
          onClick={() => (isPlain.value = !isPlain.value)}
        >
          {t("Plain text", "そのまま表示")}
        </button>
        <p class="session-facts" role="status">
          {session && <Place session={session} />}
          {session && <Standing session={session} />}
        </p>
        {children}
      </header>
      <Transcript
        history={history}
        isPlain={isPlain.value}
        lastMessage={session?.lastMessage}
        whenEmpty={whenEmpty}
      />
      <div class="dock">
        {(ask || session?.state === "working") && (
          <div class="turn">
            {ask && <Suspended ask={ask} others={others.length} />}
            {session && <Stop session={session} />}
          </div>
        )}
        <ReplyBox replying={ask ? { ...replying, notYet: askFirst } : replying} />
      </div>
    </div>
  );
}
