// What a person is shown. Pure functions: no clock, no model, and no I/O but for loading one table.
export { isPresentationOf, presentLine, presentText, previewCall, unescaped } from "./activity.js";
export { escapeLine, escapeText } from "./escape.js";
export { filesStateOf, fingerprintOf } from "./fingerprint.js";
export { digestOf } from "./format.js";
export { type PreparedCall, prepareCall, valuePresenter } from "./prepare-call.js";
export { prepareQuestion } from "./prepare-question.js";
export { CONVERSATION_GRANT_MS, heldReachOf } from "./reach.js";
