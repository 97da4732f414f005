// All that runs without asking, on one screen: the pause, the rules, the grants, and what they allowed today.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { inLanguage, moment, t } from "../language.js";
import { AskRow } from "../screens/ask-row.js";
import { GrantList, Unreported } from "../screens/grants.js";
import type { Rule, RuleChange } from "../sdk.js";
import { client, gateways } from "../state/bridge.js";
import { changeRules, ruleBook } from "../state/rules.js";
import { Problem } from "../ui/parts.js";
import { RowKey, useShift } from "../ui/row-key.js";
import { Marked } from "../ui/text.js";
import { useQuery } from "../ui/use-query.js";
import { Proposal, RuleForm, useRuleDraft } from "./draft.js";

const MOST_RULES = 200;
const MOST_UNASKED = 50;

export function Rules(): VNode {
  const book = ruleBook.value;
  const [isReadingStarter, setReadingStarter] = useState(false);
  const form = useRuleDraft("new");
  const close = (): void => setReadingStarter(false);
  useShift(book ? [book.paused, book.unreadable, book.rules.map(({ id }) => id)] : undefined);
  const rules = book?.rules.toReversed() ?? [];
  return (
    <div class="screen">
      <header class="lead">
        <h1>{t("Rules and grants", "ルールと許可")}</h1>
      </header>
      {book && <Pause isPaused={book.paused !== null} />}
      <section class="group">
        <header>
          <h2>{t("Rules", "ルール")}</h2>
          <button type="button" class="button" aria-expanded={form.isOpen} onClick={form.toggle}>
            {t("Add a rule", "ルールを追加")}
          </button>
        </header>
        {form.isOpen && <RuleForm draft={form} />}
        {book && !rules.some(({ starter }) => starter) && (
          <div class="row">
            <div class="grow">
              {t("The starter set is off", "基本ルールはオフです")}
              <p class="hint">
                {t(
                  "It allows everyday work inside a repo, such as edits and tests.",
                  "編集やテストなど、リポジトリ内の日常的な作業を許可します。",
                )}
              </p>
            </div>
            {!isReadingStarter && (
              <button type="button" class="button" onClick={() => setReadingStarter(true)}>
                {t("Read it", "内容を見る")}
              </button>
            )}
          </div>
        )}
        {isReadingStarter && (
          <Proposal terms={{ action: "allow", starter: true }} onDone={close} onBack={close} />
        )}
        <ul class="rows">
          {book?.unreadable.map((id) => (
            <li class="row" key={id}>
              <p class="grow problem">
                {t(
                  "A rule cannot be read. Every call asks until you remove it.",
                  "読み取れないルールがあります。削除するまで、すべての呼び出しを確認します。",
                )}
              </p>
              <Change change={{ op: "remove", id }} label={t("Remove", "削除")} />
            </li>
          ))}
          {rules.slice(0, MOST_RULES).map((rule) => (
            <RuleRow key={rule.id} rule={rule} />
          ))}
        </ul>
        {rules.length > MOST_RULES && (
          <p class="hint">
            {t(
              `shonin rules lists all ${rules.length}.`,
              `全${rules.length}件は shonin rules で確認できます。`,
            )}
          </p>
        )}
      </section>
      <GrantList />
      <Unasked />
    </div>
  );
}

function Pause({ isPaused }: { isPaused: boolean }): VNode {
  return (
    <div class="row pause">
      <div class="grow" role="status">
        {isPaused
          ? t("Paused: every call asks", "一時停止中：すべて確認します")
          : t("Rules and grants are in force", "ルールと許可は有効です")}
        {isPaused && (
          <p class="hint">
            {t(
              "Grants that Hermes holds itself still apply. They are marked below.",
              "Hermes 自身が持つ許可は止められません。下に印を付けています。",
            )}
          </p>
        )}
      </div>
      <Change
        change={{ op: isPaused ? "resume" : "pause" }}
        label={isPaused ? t("Resume", "再開") : t("Pause", "一時停止")}
      />
    </div>
  );
}

function Change({ change, label }: { change: RuleChange; label: string }): VNode {
  return (
    <RowKey danger={change.op === "remove"} act={() => changeRules(change)}>
      {label}
    </RowKey>
  );
}

function RuleRow({ rule }: { rule: Rule }): VNode {
  const form = useRuleDraft(rule.id);
  const { id, reach, by, createdAt, expiresAt, uses, lastUsedAt, ...terms } = rule;
  const facts = [
    t(`by ${by.name}`, `${by.name} から`),
    moment(createdAt),
    expiresAt && t(`until ${moment(expiresAt)}`, `${moment(expiresAt)} まで`),
    t(`used ${uses}×`, `${uses}回使用`),
    terms.reason,
  ];
  // The narrower rule must not outlast this one.
  const seconds = expiresAt
    ? Math.max(1, Math.floor((Date.parse(expiresAt) - client.now()) / 60_000) - 5) * 60
    : undefined;
  return (
    <li class={`row grant rule ${terms.action}`}>
      <div class="grow">
        <strong>
          <Marked text={inLanguage(reach)} />
        </strong>
        <p class="hint">
          <Marked text={facts.filter(Boolean).join(" · ")} />
        </p>
      </div>
      {terms.action === "allow" && (
        <button type="button" class="button" aria-expanded={form.isOpen} onClick={form.toggle}>
          {t("Narrow", "絞る")}
        </button>
      )}
      <Change change={{ op: "remove", id }} label={t("Remove", "削除")} />
      {form.isOpen && <RuleForm old={{ id, terms: { ...terms, seconds } }} draft={form} />}
    </li>
  );
}

function Unasked(): VNode {
  const since = new Date(new Date().setHours(0, 0, 0, 0)).toISOString();
  const { data, error } = useQuery(
    () => client.call("log.list", { unasked: true, since, limit: MOST_UNASKED }),
    ["closed", "result"],
  );
  return (
    <section class="group">
      <h2>{t("What ran without asking today", "今日、確認なしで実行されたもの")}</h2>
      <Problem error={error} />
      <ul class="entries">
        {data?.asks.toReversed().map((ask) => (
          <AskRow key={ask.id} ask={ask} />
        ))}
      </ul>
      {data?.asks.length === 0 && <p class="hint">{t("Nothing has.", "ありません。")}</p>}
      {gateways.value.length > 0 && <Unreported />}
      {data?.next && (
        <p class="hint">{t("The log has the earlier ones.", "これより前のものは受信記録にあります。")}</p>
      )}
    </section>
  );
}
