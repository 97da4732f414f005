// Says where a value may be masked in a program: in a string or a comment, in a statement that shares no
// name, directly or through others, with one that runs or deletes something worked out at run time.
import { Allow, type Passage } from "./places.js";

const quoted = (quote: string, stop: string): string =>
  `${quote}[^${quote}\\\\${stop}]*(?:\\\\[^][^${quote}\\\\${stop}]*)*${quote}?`;
/** Python and JavaScript, and near enough for their relatives. */
const TOKEN = new RegExp(
  [
    `(?<string>"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${quoted('"', "\\n")}|${quoted("'", "\\n")}|${quoted("`", "")})`,
    "(?<comment>(?:(?<!\\S)#|(?<=(?:^|[\\n;{,])[ \\t]{0,32})//)[^\\n]*)",
    "(?<name>[\\p{L}_$][\\p{L}\\p{N}_$]*)",
    "[()[\\]{}]|\\n(?![\\s)\\]}#])",
  ].join("|"),
  "gu",
);
const SINK =
  /^(?:system|popen|Popen|run|call|check_call|check_output|get(?:status)?output|(?:posix_)?spawn\w*|exec\w*|create_subprocess\w*|terminal|sh|rm\w*|remove\w*|unlink\w*|delete\w*|kill\w*|rename|move|connect|import_module|require|write_file)$/;
/** With these, a program can reach any value without naming it, or run it under another name. */
const REFLECTION =
  /(?<![\w.])(?:exec|eval|compile|Function)\s{0,16}\(|\b(?:globals|locals|vars|getattr)\(|__(?:import|dict|builtins|doc|code)__|\b(?:_getframe|getsource)\b|\.(?:system|popen|Popen|rmtree)\b(?!\()|\b(?:system|popen|Popen|run|rmtree|terminal) as /;
const NOT_A_VARIABLE = new Set(
  `True False None true false null f r b if else elif for in not and or is with as def return try except const
  let var await async new function print console str len`.split(/\s+/),
);

interface Statement {
  names: Set<string>;
  inert: [start: number, end: number][];
  /** Whether what it runs or deletes is worked out at run time, or it shares a name with such a statement. */
  live: boolean;
  /** `import os, json` names two modules without passing anything between them. */
  onlyImports: boolean;
}

export interface CodePlaces {
  passage: Passage;
  /** The fixed text of each call that runs or deletes, as a shell would see it. */
  commands: string[];
}

export function placesInCode(text: string): CodePlaces {
  const allows = new Uint8Array(text.length);
  if (REFLECTION.test(text)) return { passage: { text, allows }, commands: [] };
  const { statements, commands } = readStatements(text);
  spreadLiveness(statements);
  for (const { inert, live } of statements) {
    if (!live) for (const [start, end] of inert) allows.fill(Allow.slotOrEvident, start, end);
  }
  return { passage: { text, allows }, commands };
}

/** A statement takes in its brackets and the lines indented under it. */
function readStatements(text: string): { statements: Statement[]; commands: string[] } {
  const statements: Statement[] = [];
  const commands: string[] = [];
  const begin = (at: number): Statement => {
    const onlyImports = /^(?:from [\w.]+ )?import [\w., ]+\n(?![ \t])/.test(text.slice(at, at + 200));
    statements.push({ names: new Set(), inert: [], live: false, onlyImports });
    return statements.at(-1) as Statement;
  };
  let statement = begin(0);
  let depth = 0;
  let sink: { depth: number; words: string[] } | undefined;
  const use = (name: string): void => {
    if (NOT_A_VARIABLE.has(name)) return;
    statement.names.add(name);
    if (sink) statement.live = true;
  };

  for (const { 0: token, index, groups = {} } of text.matchAll(TOKEN)) {
    const end = index + token.length;
    if (groups.comment) statement.inert.push([index, end]);
    else if (groups.string) {
      statement.inert.push([index, end]);
      const content = token.replace(/^(?:"""|'''|.)|(?:"""|'''|["'`])$/g, "");
      sink?.words.push(content);
      if (sink && /[$`]/.test(content)) statement.live = true;
      if (token.startsWith("`") || /f/i.test(text.slice(Math.max(0, index - 2), index))) {
        for (const field of content.match(/\{[^{}]*\}/g) ?? []) field.match(/\w+/g)?.forEach(use);
      }
    } else if (groups.name) {
      const isKeywordArgument = sink && /^=[^=]/.test(text.slice(end, end + 2));
      if (text[index - 1] !== "." && !isKeywordArgument) use(token);
      if (!sink && text[end] === "(" && SINK.test(token)) {
        sink = { depth, words: /^(?:rm|remove|unlink|delete|kill|rename|move)/.test(token) ? ["rm"] : [] };
      }
    } else if ("([{".includes(token)) depth++;
    else if (")]}".includes(token)) {
      depth = Math.max(0, depth - 1);
      if (sink?.depth !== depth) continue;
      commands.push(sink.words.join(" "));
      sink = undefined;
    } else if (depth === 0 && text[index - 1] !== "\\") statement = begin(end);
  }
  if (sink) statement.live = true;
  return { statements, commands };
}

function spreadLiveness(statements: Statement[]): void {
  const users = new Map<string, Statement[]>();
  for (const statement of statements) {
    if (statement.onlyImports) continue;
    for (const name of statement.names) {
      const known = users.get(name);
      if (known) known.push(statement);
      else users.set(name, [statement]);
    }
  }
  const live = statements.filter((statement) => statement.live);
  for (const { names } of live) {
    for (const name of names) {
      for (const user of users.get(name) ?? []) {
        if (!user.live) live.push(user);
        user.live = true;
      }
      users.delete(name);
    }
  }
}
