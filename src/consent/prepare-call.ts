// Makes a call's card: whole if it can be, and otherwise an excerpt that can only be denied.

import type { Call, DenyOnlyCause } from "../protocol/call.js";
import type { Bilingual, Warning } from "../protocol/card.js";
import { limits } from "../protocol/constants.js";
import { diffFiles, type FileDiff } from "./diff.js";
import { factsOf } from "./facts/facts.js";
import type { Facts } from "./facts/model.js";
import { concernsOfWarnings, riskOf } from "./facts/risk.js";
import {
  type Argument,
  type Asker,
  argumentFields,
  argumentsOf,
  contextFields,
  denyOnlyNotice,
  diffField,
  EXCERPT,
  excerptsBy,
  omittedFields,
  type Show,
} from "./fields.js";
import { fileNotices, fileWarningsOf } from "./files.js";
import type { Field } from "./format.js";
import { bytesOf } from "./json.js";
import { commandOf, kindOf } from "./kinds.js";
import type { Setting } from "./look-alikes.js";
import { type CallText, candidatesIn, chooseSecrets } from "./masking/choose.js";
import { type Prepared, prepared } from "./prepared.js";
import { Presenter } from "./presenter.js";
import { textOf } from "./shell/programs.js";
import { readShell } from "./shell/read.js";
import { commandList, NAME_LENGTH, VALUE_LENGTH } from "./summary/lists.js";
import { describeShell } from "./summary/shell.js";
import { describeTool } from "./summary/tool.js";
import { namedStringsIn, textsOf } from "./tools.js";

export interface PreparedCall extends Prepared {
  facts: Facts;
  /** How the call's own words are to be read, in a line beside the card. */
  setting: Setting;
}

/** Masks and escapes a call's own words, for a line beside its card. */
export function valuePresenter(secrets: string[], key: Buffer, setting: Setting): (value: string) => string {
  const presenter = Presenter.ofExcerpts(secrets, key);
  return (value) => presenter.line(value, setting, VALUE_LENGTH);
}

/** Room for the diff that replaces one file of the largest size with another, signs included. */
const DIFF_BYTES = 4 * limits.callBytes;

/**
 * `key` is the bridge's own secret: it keys the marks, so a mark gives no way to guess its value.
 * Never throws: what cannot be read is deny-only.
 */
export function prepareCall(call: Call, asker: Asker, key: Buffer): PreparedCall {
  try {
    const given = argumentsOf(call);
    const argumentBytes = given.reduce((sum, { name, text }) => sum + bytesOf([name, text]), 0);
    const otherBytes = bytesOf(surroundingsOf(call, asker).map(({ text }) => text));
    if (Math.max(argumentBytes, otherBytes) > limits.callBytes) return excerpt(call, asker, key, "too_large");
    const diffs = diffFiles(call.files ?? []);
    const diffBytes = diffs.reduce(
      (sum, { file, lines }) => sum + bytesOf([file.path, ...lines.map(({ text }) => text)]) + lines.length,
      0,
    );
    return diffBytes > DIFF_BYTES
      ? excerpt(call, asker, key, "too_large")
      : whole(call, given, diffs, asker, key);
  } catch {
    try {
      return excerpt(call, asker, key, "unreadable");
    } catch {
      return excerpt({ tool: "unknown", arguments: {} }, { agent: "", conversation: "" }, key, "unreadable");
    }
  }
}

function whole(call: Call, given: Argument[], diffs: FileDiff[], asker: Asker, key: Buffer): PreparedCall {
  const command = commandOf(call);
  const reading = command === undefined ? undefined : readShell(command);
  const texts = textsOf(call);
  for (const text of texts) if (text.text === command) text.reading = reading;
  const secrets = chooseSecrets([...texts, ...surroundingsOf(call, asker)]);
  const presenter = Presenter.of(secrets, key);
  const show: Show = (text, setting) => presenter.text(text, setting);
  const programs = reading?.commands.map(({ words }) => textOf(words[0]));
  const commandWords = new Set(programs?.join("/").split(/[/._-]/));
  const exact = { exact: true, commandWords };

  const fields: Field[] = [
    { role: "tool", value: presenter.line(call.tool, exact) },
    ...(call.incomplete ? [denyOnlyNotice(call.incomplete)] : []),
    ...argumentFields(call.tool, given, show, exact),
    ...contextFields(call, asker, show),
    ...fileNotices(call.files ?? [], presenter),
    ...diffs.map((diff) => diffField(diff, presenter)),
  ];
  // Taken now, since a word cut out of its sentence for the summary may look worse than it is.
  const warnings = [...presenter.warnings, ...warningsOf(call), ...fileWarningsOf(call.files ?? [])];
  if (reading?.unparsed) warnings.push("unparsed");
  if (reading?.substitution) warnings.push("substitution");
  const facts = factsOf(call, reading);
  const { summary, specifics } = reading
    ? describeShell(facts, presenter, exact)
    : describeTool(call, facts.steps, diffs, presenter);
  const made = prepared(fields, secrets, {
    tool: presenter.line(call.tool, exact, NAME_LENGTH),
    summary: withGravestWarning(summary, warnings),
    specifics,
    risk: riskOf(facts, warnings),
    commands: commandList(reading?.commands.map(({ text }) => text) ?? [], presenter, exact),
    warnings,
    denyOnly: call.incomplete ?? null,
    options: [],
    freeText: false,
  });
  return { ...made, facts, setting: exact };
}

/** A call that is high risk for what its source says of it has that reason in its headline too. */
function withGravestWarning(summary: Bilingual, warnings: Warning[]): Bilingual {
  const label = concernsOfWarnings(warnings).find(({ says }) => says)?.says;
  const isNew = label && !summary.en.startsWith(label.en);
  return isNew ? { en: `${label.en}: ${summary.en}`, ja: `${label.ja}：${summary.ja}` } : summary;
}

/** Nobody can allow it, so all that looks like a secret is masked, wherever it stands. */
function excerpt(call: Call, asker: Asker, key: Buffer, cause: DenyOnlyCause): PreparedCall {
  const all = argumentsOf(call, "(cannot be read)");
  const given = all.slice(0, EXCERPT.fields);
  const secrets = [
    ...candidatesIn([...namedStringsIn(call.arguments), ...surroundingsOf(call, asker)]).keys(),
  ];
  const presenter = Presenter.ofExcerpts(secrets, key);
  const show = excerptsBy(presenter);
  const tool = presenter.line(call.tool, { exact: true }, NAME_LENGTH);
  const fields: Field[] = [
    { role: "tool", value: tool },
    denyOnlyNotice(cause),
    ...argumentFields(call.tool, given, show, { exact: true }),
    ...omittedFields(all.length - given.length),
    ...contextFields(call, asker, show),
  ];
  const facts: Facts = { kind: kindOf(call), tool: call.tool, steps: [], gap: "cut", place: call.place };
  const warnings = [...presenter.warnings, ...warningsOf(call)];
  const made = prepared(fields, secrets, {
    tool,
    warnings,
    risk: riskOf(facts, warnings),
    ...describeTool(call, [], [], presenter),
    commands: [],
    denyOnly: cause,
    options: [],
    freeText: false,
  });
  return { ...made, facts, setting: {} };
}

function surroundingsOf(call: Call, asker: Asker): CallText[] {
  return [
    { text: call.tool, use: "target" },
    { text: call.folder ?? "", use: "target" },
    { text: call.reason ?? "", use: "prose" },
    { text: asker.agent, use: "prose" },
    { text: asker.conversation, use: "prose" },
  ];
}

function warningsOf(call: Call): Warning[] {
  const warnings: Warning[] = [];
  if (call.smartDenied) warnings.push("smart_denied");
  if (call.scannerFinding) warnings.push("scanner_finding");
  if (call.touchesShonin) warnings.push("touches_shonin");
  if (call.inexact) warnings.push("inexact");
  return warnings;
}
