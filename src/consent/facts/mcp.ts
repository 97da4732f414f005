// What an MCP tool does, as far as its name and its arguments say.
import { EFFECTS, type Effect, graveEffectOf, spelledOut } from "../programs/effects.js";
import { type Phrase, say, within } from "./phrase.js";
import { readSql } from "./sql.js";

export interface McpTool {
  server: string;
  name: string;
}

/** Servers whose tools are known to do what their names say. Only their queries are in the starter rules. */
const KNOWN_SERVER =
  /(?:^|[^a-z])(?:github|gitlab|linear|jira|atlassian|confluence|sentry|notion|figma|datadog|grafana|context7|postgres(?:ql)?|mysql|sqlite|supabase|playwright|puppeteer|chrome.devtools)(?![a-z])/i;
const READS =
  /^(?:[a-z]+ )?(?:get|list|search|read|find|describe|show|view|count|lookup|resolve library|take screenshot|screenshot|snapshot|console messages|network requests|wait for)\b|\bread$/;
const WRITES =
  /\b(?:create|update|add|set|write|edit|save|post|send|merge|push|run|execute|apply|move|and|or|mark|close|remove)\b/;

/** Names, and what a tool of that name does. */
const NAMED: [RegExp, Effect][] = [
  [
    /\b(?:secrets?|credentials?|passwords?|(?:api|access|private) (?:keys?|tokens?))\b(?! scanning)/,
    "secrets",
  ],
  [
    /\bmerge (?:pull|merge|pr)\b|\bcreate release\b|\bsend (?:e?mail|sms|campaign|invoice)|\bcreate (?:charge|payment)/,
    "publishes",
  ],
  [
    /\b(?:add|invite) (?:collaborator|member)|\bgrant\b|\b(?:update|set) (?:\w+ )?(?:permissions?|protection|visibility)/,
    "widens",
  ],
  [/\b(?:reset|remove) (?:branch|database|project|repository|user)|\bcancel subscription/, "destroys"],
  [/\b(?:issue|comment|pull request|merge request|message|page|review|ticket)s?\b/, "shares"],
];

export function mcpToolOf(tool: string): McpTool | undefined {
  const [prefix, server, ...rest] = tool.split("__");
  return prefix === "mcp" && server && rest.length > 0 ? { server, name: rest.join("__") } : undefined;
}

export function readMcpCall(
  { server, name }: McpTool,
  given: Record<string, unknown>,
): { is: Effect; says: Phrase } {
  const words = spelledOut(name).replace(/[^a-z\d]+/g, " ");
  const on = (phrase: Phrase): Phrase => within(["{} ({0})", "{}（{0}）"], phrase, server);
  const own = say(
    ["Use the tool {0} of the MCP server {1}", "MCP サーバー {1} のツール {0} を使用"],
    name,
    server,
  );
  const reads: Effect = KNOWN_SERVER.test(server) ? "queries" : "looksUp";
  const isDatabase =
    /sql|query|statement|migration/.test(words) && !/log|doc|metric|search|graphql/.test(words);
  const sql = given.sql ?? (isDatabase ? (given.query ?? given.statement) : undefined);
  if (typeof sql === "string") {
    const { is, says } = readSql(sql);
    const subject = say(["{0}", "{0}"], sql.trim().replace(/\s+/g, " "));
    const isMild = EFFECTS[is].level !== "high";
    const grave = graveEffectOf([name]);
    return { is: (isMild && grave) || (is === "queries" ? reads : is), says: on(says ?? subject) };
  }
  const isReading =
    READS.test(words) && !WRITES.test(words.replace(/\b(?:workflow|job|test) run\b|\bmerge request/g, ""));
  const verbs = [given.action, given.method, given.operation].filter((verb) => typeof verb === "string");
  const named = NAMED.find(([names]) => names.test(words))?.[1];
  // `get_refund` only reads, but `cleanup_search_index` has to say so with its first word.
  const grave = graveEffectOf(isReading && /^(?:get|list|search)\b/.test(words) ? verbs : [name, ...verbs]);
  const is = grave ?? (isReading && named !== "secrets" ? reads : (named ?? "unknown"));
  const { gist } = EFFECTS[is];
  return { is, says: gist ? on(say([`${gist[0]}: {0}`, `${gist[1]}：{0}`], name)) : own };
}
