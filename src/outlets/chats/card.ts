// An ask or a finished turn as a chat message.
import type { Ask } from "../../protocol/ask.js";
import type { Language } from "../../protocol/reach.js";
import type { Session } from "../../protocol/sessions.js";
import { CAUTIONS, WARNINGS } from "../../protocol/warning-words.js";
import { chatLimitOf, mayAnswer } from "../../queue/may-answer.js";
import type { AskRecord } from "../../queue/record.js";
import type { Action } from "./posts.js";
import type { Drawing, Place, Service } from "./service.js";
import { ALLOW, DENY, LIMITS, RISKS, standingOf, WORDS } from "./words.js";

type Text = Omit<Drawing, "rows">;
export type Key = Action & { label: string };

export interface Card extends Text {
  keys: Key[];
  /** Whether the chat may give the question an answer. */
  isAnswerable: boolean;
}

/** No service takes more, so no more of a call is looked at. */
const MOST_CHARACTERS = 5000;
const LABEL_LENGTH = 40;

/** It holds no time that runs, so it stays the same until the ask changes. A card that is cut can only be denied. */
export function cardOf(record: AskRecord, place: Place, link: string | null, trouble?: string): Card {
  const { ask } = record;
  const { service } = place;
  const { language, replies } = place.choices();
  const risk = ask.kind === "approval" && ask.card.risk ? ` · ${RISKS[ask.card.risk.level][language]}` : "";
  const title = standingOf(ask, language) + risk;
  const content = contentOf(ask, language);
  if (ask.state !== "waiting") {
    const words = ask.text ? `> ${excerpt(ask.text, 200)}\n\n` : "";
    const text = fitted(service, { title, body: words + content, link: null }, "", language);
    return { ...text, keys: [], isAnswerable: false };
  }

  const canDeny = place.credential !== null && ask.offered.includes("deny");
  const deny: Key[] = canDeny ? [{ label: DENY, choice: "deny" }] : [];
  const ending = (...notes: (string | false | null | undefined)[]): string =>
    ["\n", ...notes.flatMap((note) => (note ? [`${note}\n`] : [])), deadlineOf(ask, language)].join("");
  const choice = ask.kind === "question" ? "answer" : "once";
  const isOffered = place.credential !== null && ask.offered.includes(choice);
  if (isOffered && mayAnswer({ kind: "chat" }, record, choice)) {
    const keys = keysOf(ask, deny, service.mostButtons);
    const canType = replies && ask.card.freeText;
    const hasWay = canType || keys.some((key) => key.choice !== "deny");
    const advice = canType ? WORDS.canType[language] : !hasWay && WORDS.useDevice[language];
    const whole = { title, body: `${content}\n${ending(trouble && `! ${trouble}`, advice)}`, link };
    if (service.fits(whole)) return { ...whole, keys, isAnswerable: true };
  }
  const limit = isOffered || ask.card.denyOnly ? LIMITS[chatLimitOf(record) ?? "cut"][language] : null;
  const advice = (ask.offered.length > 0 ? WORDS.useDevice : WORDS.useSource)[language];
  const notes = `\n${ending(trouble && `! ${trouble}`, limit, advice)}`;
  return {
    ...fitted(service, { title, body: content, link }, notes, language),
    keys: deny,
    isAnswerable: false,
  };
}

export function turnOf(session: Session, place: Place, link: string | null): Drawing {
  const { language, replies } = place.choices();
  const title = (session.lastTurn === "failed" ? WORDS.failed : WORDS.finished)[language];
  const body = [`${session.source.name} · ${session.name}`, session.lastMessage].filter(Boolean).join("\n\n");
  const notes = replies && session.reply.can ? `\n\n${WORDS.canReply[language]}` : "";
  return { ...fitted(place.service, { title, body, link }, notes, language), rows: [] };
}

function contentOf({ card, shown, conversation, session, cautions = [] }: Ask, language: Language): string {
  const head = [
    card.summary[language],
    ...(card.risk?.reasons ?? []).map((reason) => `- ${reason[language]}`),
    ...card.warnings.map((warning) => `! ${WARNINGS[warning][language]}`),
    ...cautions.map((caution) => `! ${CAUTIONS[caution][language]}`),
    ...(session ? [conversation.name + (session.branch ? ` (${session.branch})` : "")] : []),
  ];
  // A command inside another is easy to miss.
  const nested = card.warnings.includes("substitution") ? card.commands : [];
  const runs = nested.map((command) => `\n${WORDS.runs[language]}: ${command}`).join("");
  return `${head.join("\n")}\n\n${shown.slice(0, MOST_CHARACTERS)}${runs}`;
}

function deadlineOf({ expiresAt }: Ask, language: Language): string {
  const format = { weekday: "short", hour: "2-digit", minute: "2-digit", timeZoneName: "short" } as const;
  const time = new Date(expiresAt).toLocaleString(language === "ja" ? "ja-JP" : "en-GB", format);
  return `${WORDS.until[language]} ${time}`;
}

/** A question has a button for every option or for none, since a missing one would steer the answer. */
function keysOf({ kind, card }: Ask, deny: Key[], most: number): Key[] {
  if (kind === "approval") return [...deny, { label: ALLOW, choice: "once" }];
  const { options, multiple } = card;
  if (options.length > most) return deny;
  const needsNumbers =
    multiple || new Set(options).size < options.length || options.some(({ length }) => length > LABEL_LENGTH);
  const answers = options.map(
    (text, option): Key => ({
      label: needsNumbers ? `${option + 1}. ${excerpt(text, LABEL_LENGTH)}` : text,
      choice: "answer",
      option,
    }),
  );
  return [...answers, ...deny].slice(0, most);
}

/** As much of the body as fits before `notes`. */
function fitted(service: Service, text: Text, notes: string, language: Language): Text {
  let { body } = text;
  for (let keep = Math.min(body.length, MOST_CHARACTERS); keep > 0; keep = Math.floor(keep * 0.9)) {
    if (service.fits({ ...text, body: body + notes })) break;
    body = `${excerpt(text.body, keep - 1)}\n${WORDS.cut[language]}`;
  }
  return { ...text, body: body + notes };
}

function excerpt(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/\p{Cs}$/u, "")}…` : text;
}
