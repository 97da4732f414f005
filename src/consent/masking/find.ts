// Finds the values in a text that look like secrets. Whether they may be masked is decided elsewhere.
import { SECRET_ADDRESS, TOKEN_SHAPES } from "./shapes.js";

/** Longer than any real token. A longer value is shown. */
export const MAX_SECRET_LENGTH = 8192;
const MIN_SECRET_LENGTH = 6;

/** What has been found so far, in one text or in several. */
export interface Findings {
  /** Each value, and whether its own shape gives it away, as opposed to where it stands. */
  values: Map<string, boolean>;
  /** Where a credential is expected, by offset: after `TOKEN=`, `Bearer `, `://user:` and so on. */
  slots?: Set<number>;
}

const NAME = [
  "token|secret|passw(?:or)?d|passphrase|credentials?|(?<![a-z])(?:pass|pwd|auth)",
  "(?:api|access|secret|private|auth|signing|encryption|license|master|account|session)[_-]?key(?:[_-]base)?",
].join("|");
const SECRET_NAME = new RegExp(`(?:${NAME})$`, "i");
const GAP = "[ \\t]{0,16}";
const ASSIGN = `(?:\\\\?["'])?\\]?${GAP}(?::${GAP}(?:str|string)${GAP}=|:=|=>|[:=])${GAP}`;

/** A command that stores a secret, up to where its own arguments begin. */
const STORES_SECRET = [
  "secrets?[ :](?:set|put|create|add|update)",
  "create secret|(?:create|update)-secret|put-secret-value|put-parameter",
  "kv (?:put|patch)|config set --secret",
].join("|");

interface Lead {
  /** Matches up to the value or its opening quote. */
  pattern: RegExp;
  /** Set if it counts only inside a match of this. */
  within?: RegExp;
  /** What the value must match, if not the usual. */
  value?: RegExp;
  /** Set where nothing but a credential can stand, so that a plain word is one too. */
  certain?: boolean;
}

const LEADS: Lead[] = [
  { pattern: new RegExp(`(?:${NAME})${ASSIGN}`, "gi") },
  { pattern: new RegExp(`[A-Z]_(?:KEY|PAT)${ASSIGN}`, "g") },
  { pattern: /--(?!no-)[a-z-]{0,24}(?:token|password|passphrase|secret|(?:api|access|secret)-?key) +/g },
  { pattern: /[?&](?:key|sig|signature|x-amz-signature)=/gi },
  { pattern: /\bBearer +/g },
  { pattern: /\b(?:sshpass -p|(?:docker|podman) login [^\n;|&]{0,80}?-p|redis-cli [^\n;|&]{0,80}?-a) +/g },
  { pattern: /\bmysql\w{0,5} (?:[^\n;|&]{0,80}? )?-p(?=\S)|--password=/g, certain: true },
  {
    pattern: new RegExp(`authorization${ASSIGN}(?:f?\\\\?["'\`])?(?:bearer|basic|token|bot|apikey) +`, "gi"),
    value: /[\w.~+/=:-]+/y,
    certain: true,
  },
  { pattern: new RegExp(`authorization${ASSIGN}`, "gi") },
  { pattern: /:\/\/[\w.%+-]{0,128}:/g, value: /[\w.~%!*+=^-]+(?=@)/y, certain: true },
  { pattern: /\bcurl [^\n;|&]{0,200}?(?<= )(?:-u|--user)[ =]?["']?[\w.@+-]{0,128}:/g, certain: true },
  { pattern: new RegExp(SECRET_ADDRESS, "g"), value: /[\w-]+/y, certain: true },
  // `set NAME VALUE`, where the name says that it is a secret.
  {
    pattern: new RegExp(
      `(?:set(?:x|env)?|config) {1,4}(?:-[\\w-]{1,24} ){0,3}[^\\s;|&=]{0,80}(?:${NAME}|_key|_pat)["']? +`,
      "gi",
    ),
  },
  // Whatever such a command is given as the value, under any name.
  {
    within: new RegExp(`(?:${STORES_SECRET}) (?:[^\\n;|&\\\\]|\\\\[^]){1,${MAX_SECRET_LENGTH}}`, "g"),
    pattern:
      / (?:(?:-b|--(?:body|value|data|secret-string))[ =]|(?:--from-literal[ =])?["']?\w[\w.-]{0,80}=)/g,
  },
  { pattern: /(?:secrets? (?:set|put)|config set --secret) ["']?[\w.:/][\w.:/-]{0,80}["']? +/g },
];

// No pattern for a value takes in a space, a quote, a backslash, a bracket or one of ; | < > `.
const BARE = /[\w!#%*+./:=?@^~-]+/y;
const QUOTED: Record<string, RegExp> = {
  '"': /[\w!#%&*+,./:=?@^~-]+(?=\\?")/y,
  "'": /[\w!#$%&*+,./:=?@^~-]+(?=\\?')/y,
};

/** Each lead, shape and key holds one of these, so that most short texts are done with after one pass. */
const HINT = /[=:_]|--|-[pau]|Bearer|set|[\w.~-]{19}/;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.slice(-32)) || /[A-Z]_(?:KEY|PAT)$/.test(name);
}

/** Adds to `found`. `name` is the argument or member whose value the text is. */
export function findSecrets(found: Findings, text: string, name = ""): void {
  if (isSecretName(name) && matchAt(QUOTED["'"] as RegExp, `${text}'`, 0) === text) {
    found.slots?.add(0);
    suspect(found, text, false);
  }
  if (/^authorization$/i.test(name)) {
    const [, scheme = "", value = ""] = /^(\w+ )?([\w.~+/=-]+)$/.exec(text) ?? [];
    found.slots?.add(scheme.length);
    suspect(found, value, scheme !== "");
  }
  if (!HINT.test(text)) return;
  for (const lead of LEADS) {
    if (!lead.within) followLead(lead, text, 0, found);
    else for (const part of allMatches(lead.within, text)) followLead(lead, part[0], part.index, found);
  }
  for (const [token] of allMatches(TOKEN_SHAPES, text)) {
    if (token.length <= MAX_SECRET_LENGTH && !isPlainWords(token)) found.values.set(token, true);
  }
  if (text.includes("PRIVATE KEY")) for (const line of privateKeyLines(text)) found.values.set(line, true);
}

function suspect({ values }: Findings, value: string, certain: boolean): void {
  if (!values.has(value) && couldBeSecret(value, certain)) values.set(value, false);
}

function followLead(
  { pattern, value: valuePattern, certain = false }: Lead,
  text: string,
  offset: number,
  found: Findings,
): void {
  for (const lead of allMatches(pattern, text)) {
    let start = pattern.lastIndex;
    const opening = valuePattern ? "" : matchAt(/\\?["']/y, text, start);
    start += opening.length;
    found.slots?.add(offset + start);
    const quoted = QUOTED[opening.slice(-1)];
    const whole = quoted ? matchAt(quoted, text, start) : "";
    const run = whole || matchAt(valuePattern ?? BARE, text, start);
    pattern.lastIndex = start + run.length;
    // A call or an index is code. In `token:x@host`, the end is a host.
    if (/[([]/.test(text.charAt(pattern.lastIndex))) continue;
    if (!certain && !opening && lead[0].endsWith(":") && run.includes("@")) continue;
    const value = whole || run.replace(/[.:]$/, "");
    const repeatsUser = lead[0].endsWith(`${value}:`);
    if (!repeatsUser) suspect(found, value, certain);
  }
}

function couldBeSecret(value: string, certain: boolean): boolean {
  if (value.length < (certain ? 4 : MIN_SECRET_LENGTH) || value.length > MAX_SECRET_LENGTH) return false;
  if (/^[-=~./$@%]|:\/\/|^[*x.]+$|^(?:pass(?:word)?|secret|token)$/i.test(value)) return false;
  if (value.includes("/") && !isBase64(value)) return false;
  const dot = value.lastIndexOf(".");
  const ending = value.slice(dot + 1).replace(/:\d+$/, "");
  const isHostOrFile = dot > 0 && /^\w+$/.test(ending) && (ending.length <= 5 || isPlainWords(ending));
  if (certain) return !(isHostOrFile && value.includes("@"));
  return !isHostOrFile && !isPlainWords(value) && !/^\d{1,7}$/.test(value);
}

/** `production`, `my-app`, `getToken`: letters and joints, in the lengths and cases that words come in. */
function isPlainWords(value: string): boolean {
  if (!/^[A-Za-z_.:-]+$/.test(value) || /[a-z]{16}|[A-Z]{16}/.test(value)) return false;
  return !/[a-z]/.test(value) || (value.match(/[a-z][A-Z]/g)?.length ?? 0) * 6 <= value.length;
}

/** Random base64 changes case far more often than a path does. */
function isBase64(value: string): boolean {
  if (!/^[A-Za-z0-9+/]{16,}={0,2}$/.test(value)) return false;
  const count = (pattern: RegExp): number => value.match(pattern)?.length ?? 0;
  return Math.min(count(/[A-Z]/g), count(/[a-z]/g)) * 6 >= value.length && count(/\//g) * 8 <= value.length;
}

/** Line by line, so that a diff or an edit that holds part of a key is masked too. */
function privateKeyLines(text: string): string[] {
  const lines: string[] = [];
  const pieces = text.split(/-----(BEGIN|END) [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----/);
  for (let index = 1; index < pieces.length; index += 2) {
    if (pieces[index] !== "BEGIN") continue;
    const body = (pieces[index + 1] ?? "").split(/\\[nr]|[\s"',]/);
    // A key with no end may run on into other text, where only full lines are surely its own.
    const shortest = pieces[index + 2] === "END" ? 8 : 40;
    for (const piece of body) {
      // Lines have 64 or 70 characters; one more is the sign that a patch puts before them.
      const line = piece.replace(/^[+-](?=.{64}$|.{70}$)/, "");
      const fits = line.length >= shortest && line.length <= MAX_SECRET_LENGTH;
      if (fits && /^[A-Za-z0-9+/]+={0,2}$/.test(line) && (line.length >= 40 || !isPlainWords(line)))
        lines.push(line);
    }
  }
  return lines;
}

function matchAt(sticky: RegExp, text: string, at: number): string {
  sticky.lastIndex = at;
  return sticky.exec(text)?.[0] ?? "";
}

/** Unlike `matchAll`, this does not copy the pattern, and lets the caller move `lastIndex` on. */
function* allMatches(pattern: RegExp, text: string): Generator<RegExpExecArray> {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) yield match;
}
