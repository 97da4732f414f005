import type { Ask } from "../protocol/ask.js";
import type { Call, Question } from "../protocol/call.js";
import type { AskRecord } from "./record.js";

/** What a source hands in. Its texts are raw: `Intake` masks and escapes them, and makes the card. */
export type AskRequest = Pick<Ask, "conversation" | "choices" | "offered" | "via" | "expiresAt"> &
  Pick<AskRecord, "key"> &
  Partial<Pick<Ask, "canHandBack" | "confirmation" | "createdAt" | "session">> &
  Partial<Pick<AskRecord, "unattended" | "sourceGrant" | "resumable" | "tellsResult" | "atDesk">> & {
    subject: { call: Call } | { question: Question };
    /** It is refused unless a policy answers it. */
    onlyAtOnce?: boolean;
    /** Set if the person has told the agent to ask before every call of this tool. */
    gated?: boolean;
    /** What the lasting choices in `offered` would cover, if it is the source that keeps them. */
    reach?: Pick<Ask["reach"], "session" | "always">;
    /** Given if a grant that the bridge holds may answer this call. */
    grantable?: {
      /** What "this conversation" means to the source; null where there is no such thing. */
      session: string | null;
      /** The call without what changes nothing that runs, if there is any such part. */
      essence?: Call;
    };
  };
