// Sorts SQL by its keywords. No parser knows every dialect, and whatever this does not recognise counts as a change.
import { EFFECTS, type Effect, graveEffectOf } from "../programs/effects.js";
import { type Phrase, say, type Wording } from "./phrase.js";

const LONGEST = 100_000;
const NAME = '((?:[\\w."`\\[\\]]+\\s*,\\s*)*[\\w."`\\[\\]]+)';
const statement = (pattern: string): RegExp =>
  new RegExp(pattern.replaceAll(" ", "\\s+").replace("NAME", NAME), "is");

/** The first that fits counts. `{0}` is the name that the pattern captures. */
const STATEMENTS: [RegExp, Effect, Wording?][] = [
  [
    statement("^drop table (?:if exists )?NAME cascade"),
    "destroys",
    ["Drop the table {0} and what depends on it", "テーブル {0} と、それに依存するものを削除"],
  ],
  [statement("^drop table (?:if exists )?NAME"), "destroys", ["Drop the table {0}", "テーブル {0} を削除"]],
  [
    statement("^drop (?:database|schema|keyspace) (?:if exists )?NAME"),
    "destroys",
    ["Drop the database or schema {0}", "データベースまたはスキーマ {0} を削除"],
  ],
  [statement("^drop (?:index|view|trigger|function) (?!.*cascade)"), "changes"],
  [statement("^drop\\b"), "destroys"],
  [
    statement("^truncate (?:table )?(?:only )?NAME"),
    "destroys",
    ["Empty the table {0}", "テーブル {0} を空にする"],
  ],
  [
    statement("^alter table (?:if exists )?NAME (?:.* )?drop (?!constraint|default|not null|index|foreign)"),
    "destroys",
    ["Drop data from the table {0}", "テーブル {0} の列やデータを削除"],
  ],
  [
    statement("^delete from NAME where \\w*id\\s*=\\s*(?:\\d+|'')$"),
    "changes",
    ["Delete a row of {0}", "{0} の行を削除"],
  ],
  [statement("\\bdelete (?:\\w+ )?from NAME .*where"), "destroys", ["Delete rows of {0}", "{0} の行を削除"]],
  [statement("\\bdelete (?:\\w+ )?from NAME"), "destroys", ["Delete every row of {0}", "{0} の全行を削除"]],
  [
    statement("^update NAME (?!.*\\bwhere (?!(?:true|1\\s*=\\s*1)$))"),
    "destroys",
    ["Overwrite every row of {0}", "{0} の全行を上書き"],
  ],
  [statement("^update NAME"), "changes", ["Update rows of {0}", "{0} の行を更新"]],
  [statement("^insert into NAME"), "changes", ["Insert rows into {0}", "{0} に行を追加"]],
  [
    statement(
      "^(?:grant|(?:create|alter) (?:user|role))\\b|\\b(?:to|from) program\\b|^alter system|disable row level",
    ),
    "widens",
  ],
  [statement("^shutdown\\b"), "disrupts"],
];

const QUERY =
  /^\(*(?:select|show|explain|describe|desc|with|values|table|pragma\s+\w+(?:_info|_list|_check)\b)/i;
const WRITES =
  /\b(?:insert|update|delete|merge|into|create|alter|drop|truncate|call|exec|execute|copy|lock)\b/i;
/** Any other function may be one that the database's owner wrote, and may do anything. */
const PLAIN_FUNCTION =
  /^(?:select|from|where|and|or|not|in|as|on|by|any|all|join|when|then|else|over|filter|exists|values|using|having|union|lateral|group|between|explain|distinct|count|sum|avg|min|max|abs|round|ceil|floor|coalesce|nullif|ifnull|if|greatest|least|cast|numeric|decimal|varchar|extract|now|age|date|time|datetime|year|month|day|strftime|julianday|length|lower|upper|trim|left|right|concat|replace|substr|substring|split_part|position|unnest|rank|dense_rank|row_number|lag|lead|stddev|version|database|generate_series|(?:date|to|json|jsonb|array|regexp|percentile|current|bool)_\w+|\w+_agg|group_concat|\w+_(?:info|list)|pg_(?:size_pretty|\w+_size|typeof|get_\w+))$/i;
/** The clients' own commands that only describe. */
const DESCRIBES =
  /^(?:\\(?:d\w*\+?|l\+?|x|timing|conninfo)|\.(?:tables|schema|indexes|headers|mode|databases))(?: [\w.*" ]*)?$/;

export interface SqlReading {
  is: Effect;
  says?: Phrase;
}

/** The gravest of its statements. */
export function readSql(sql: string): SqlReading {
  const text = sql.slice(0, LONGEST);
  const bare = text.replace(/'(?:[^']|'')*'|--[^\n]*|\/\*.*?\*\//gs, (found) =>
    found[0] === "'" ? "''" : " ",
  );
  // Dialects disagree on where these end a string or a comment.
  const isAmbiguous = /\\'|\/\*[!+]|\$\w*\$|--\S|#|"[^"]*['-][^"]*"/.test(text) || sql.length > LONGEST;
  const readings = (isAmbiguous ? `${bare};${text}` : bare)
    .split(/;|\n(?=[\\.])|(?<=^[\\.][^\n]{0,200})\n/m)
    .map((each) => each.trim().slice(0, 2000))
    .filter(Boolean)
    .map(readStatement);
  const atLevel = (level: string) => readings.find(({ is }) => EFFECTS[is].level === level);
  const isSure = readings.length > 0 && !isAmbiguous && !WRITES.test(bare);
  return atLevel("high") ?? atLevel("medium") ?? { is: isSure ? "queries" : "changes" };
}

function readStatement(text: string): SqlReading {
  for (const [pattern, is, wording] of STATEMENTS) {
    const match = pattern.exec(text);
    if (match) return { is, says: wording && say(wording, match[1] ?? "") };
  }
  const calls = Array.from(text.matchAll(/(\w+)"?\s*\(/g), ([, name]) => name ?? "").filter(
    (name) => !PLAIN_FUNCTION.test(name),
  );
  if (calls.length > 0) return { is: (QUERY.test(text) && graveEffectOf(calls)) || "changes" };
  return { is: DESCRIBES.test(text) || (QUERY.test(text) && !text.includes("\\")) ? "queries" : "changes" };
}
