// Makes a question's card. Nothing in a question runs, so all that looks like a secret is masked.
import type { Question } from "../protocol/call.js";
import { limits } from "../protocol/constants.js";
import { SEVERAL_NOTICE } from "../protocol/picks.js";
import { EMPTY_MARK } from "../protocol/shown-format.js";
import { type Asker, askerFields, denyOnlyNotice, EXCERPT, excerptsBy, type Show } from "./fields.js";
import type { Field } from "./format.js";
import { bytesOf } from "./json.js";
import { candidatesIn } from "./masking/choose.js";
import { type Prepared, prepared } from "./prepared.js";
import { Presenter } from "./presenter.js";
import { specificsOf } from "./summary/lists.js";

const HEADLINES = {
  question: { en: "The agent has a question", ja: "エージェントから質問があります" },
  own_prompt: { en: "The agent waits at its own prompt", ja: "エージェント側の画面で回答を待っています" },
  allow_ignored: {
    en: "The agent did not take the allow. Answer at its own prompt",
    ja: "許可は反映されていません。エージェント側の画面で回答してください",
  },
};

export function prepareQuestion(question: Question, asker: Asker, key: Buffer): Prepared {
  const texts = [question.text, ...question.options, asker.agent, asker.conversation];
  const tooLarge = bytesOf(texts) > limits.callBytes;
  const secrets = [...candidatesIn(texts.map((text) => ({ text }))).keys()];
  const presenter = tooLarge ? Presenter.ofExcerpts(secrets, key) : Presenter.of(secrets, key);
  const show: Show = tooLarge ? excerptsBy(presenter) : (text) => presenter.text(text);
  const options = question.options.map(
    (option) => presenter.line(option, {}, tooLarge ? EXCERPT.length : undefined) || EMPTY_MARK,
  );
  const fields: Field[] = [
    ...(tooLarge ? [denyOnlyNotice("too_large")] : []),
    { role: "question", value: show(question.text) },
    ...options.map((value): Field => ({ role: "option", value })),
    ...(question.multiple ? [{ role: "notice", value: SEVERAL_NOTICE } as const] : []),
    ...askerFields(asker, show),
  ];
  return prepared(fields, secrets, {
    tool: "question",
    summary: HEADLINES[question.notice ?? "question"],
    warnings: [...presenter.warnings],
    specifics: specificsOf([question.text.trim()], presenter, {}),
    denyOnly: tooLarge ? "too_large" : null,
    commands: [],
    risk: { level: "low", reasons: [] },
    options,
    freeText: question.freeText,
    ...(question.multiple && { multiple: true }),
    ...(question.notice && { isNotice: true }),
    ...(question.approves && { approves: true }),
  });
}
