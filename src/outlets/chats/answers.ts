// What a press or a typed reply in a chat does. Each function gives the words with which the chat is answered.
import { ShoninError } from "../../protocol/errors.js";
import { picksIn } from "../../protocol/picks.js";
import type { Language } from "../../protocol/reach.js";
import type { Intent } from "../../relay/intent.js";
import { decidePatiently } from "../../relay/patience.js";
import type { OutletNeeds } from "../outlet.js";
import { type Board, markOf } from "./board.js";
import type { Post } from "./posts.js";
import type { Drawing } from "./service.js";
import { REFUSALS, standingOf, WORDS } from "./words.js";

/** What a service tells of the message in which a button was pressed. */
export interface Seen {
  message: string;
  /** Whether the person was looking at this. */
  shows(drawing: Drawing): boolean;
}

/** The caller has made sure that it was the place's own person. Nothing is awaited before the token is spent. */
export async function press(needs: OutletNeeds, board: Board, token: string, seen?: Seen): Promise<string> {
  const { language } = board.place.choices();
  const post = board.posts.all().find(({ buttons }) => buttons.some((button) => button.token === token));
  const button = post?.buttons.find((each) => each.token === token);
  if (!post || !button || (seen && (post.message ?? seen.message) !== seen.message))
    return WORDS.spent[language];
  const { choice, option } = button;
  const record = needs.queue.require(post.subject);
  if (record.ask.state !== "waiting") return standingOf(record.ask, language);
  // Whoever has a bot's token can rewrite a card, or swap the words on its buttons.
  const isAsSent = [post.drawn, board.drawingFor(post)].some((sent) => sent && (seen?.shows(sent) ?? true));
  if (choice !== "deny" && !isAsSent) {
    board.posts.update(post.subject, { drawn: null });
    board.redraw(post.subject);
    return WORDS.changed[language];
  }
  return decide(needs, board, post, { choice, option, text: null });
}

/** `message` is the one that the text replies to. */
export async function type(
  needs: OutletNeeds,
  board: Board,
  text: string,
  message: string | undefined,
): Promise<string> {
  const { language, replies } = board.place.choices();
  const post = board.posts.all().find((each) => each.message === message);
  if (!post) return WORDS.noSubject[language];
  if (post.kind === "turn") return replies ? reply(needs, post, text, language) : WORDS.repliesOff[language];
  const record = needs.queue.require(post.subject);
  const { kind, state, card } = record.ask;
  if (state !== "waiting") return standingOf(record.ask, language);
  if (kind === "approval") return WORDS.neverAllows[language];
  if (!board.cardFor(record).isAnswerable) return WORDS.useDevice[language];
  // The person's own words steer the agent just as a reply does. The numbers of options do not.
  if (!replies && !(card.multiple && picksIn(text, card.options))) return WORDS.repliesOff[language];
  return decide(needs, board, post, { choice: "answer", option: null, text });
}

function decide(
  { credentials, queue, relay, secrets }: OutletNeeds,
  board: Board,
  { subject, digest }: Post,
  intent: Pick<Intent, "choice" | "option" | "text">,
): Promise<string> {
  const { language } = board.place.choices();
  return board.whileDeciding(subject, async () => {
    try {
      const credential = credentials.get(board.place.credential ?? "");
      if (!credential) throw new ShoninError("unauthenticated");
      const { conversation } = queue.require(subject).ask;
      const ask = await decidePatiently(relay, {
        ...intent,
        askId: subject,
        digest,
        grant: null,
        shownText: intent.text && secrets.present(conversation.id, intent.text),
        by: { kind: "chat", id: credential.id, name: credential.name },
        proof: null,
      });
      return standingOf(ask, language);
    } catch (error) {
      if (!(error instanceof ShoninError)) throw error;
      const { ask } = queue.require(subject);
      if (ask.state !== "waiting") return standingOf(ask, language);
      const trouble = refusalOf(error, language);
      // The answer to a press is gone in a moment, and ntfy has none.
      if (intent.text === null) board.posts.update(subject, { trouble });
      return trouble;
    }
  });
}

async function reply(
  { sessions }: OutletNeeds,
  post: Post,
  text: string,
  language: Language,
): Promise<string> {
  const session = sessions.get(post.subject);
  if (!session || markOf(session) !== post.digest) return WORDS.movedOn[language];
  if (!session.reply.can && session.reply.note) return session.reply.note[language];
  try {
    await sessions.reply(session.id, text);
    return WORDS.replied[language];
  } catch (error) {
    if (!(error instanceof ShoninError)) throw error;
    return refusalOf(error, language);
  }
}

function refusalOf({ code, message }: ShoninError, language: Language): string {
  return (language === "ja" && REFUSALS[code]) || message;
}
