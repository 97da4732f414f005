// Tells what a person pressed from what their terminal says by itself. Whatever is not known is a key.

export type Key =
  { kind: "text"; text: string } | { kind: "enter" | "backspace" | "resume" | "suspend" | "other" };

const ESC = "\x1b";
const CSI = `${ESC}\\[[0-?]*[ -/]*`;
/** OSC, DCS and APC, which only terminals send. */
const STRING = `${ESC}[\\]P_][ -~]*`;
const TOKEN = new RegExp(`${CSI}[@-~]|${STRING}(?:\x07|${ESC}\\\\)|${ESC}O.|${ESC}[^${ESC}]?|.`, "gsu");
const UNFINISHED = new RegExp(`(?:${CSI}|${STRING}${ESC}?)$`);
const LONGEST_SEQUENCE = 256;

/** After CSI: focus, device attributes, modes, cursor position, colour scheme, size, and a key's release. */
const REPORT = /^([IO]|[?>]?[\d;]+(c|n|R|t|\$y)|\?\d+u|[\d:]+;\d+:3[\d;:]*[A-Za-z~])$/;
const MOUSE = /^<(\d+);\d+;\d+([Mm])$/;
const MOTION_OR_WHEEL = 32 | 64;
const CONTROL = 4;
const LOCKS = 64 | 128;

const NAMED: Record<string, Key> = {
  "\r": { kind: "enter" },
  "\x7f": { kind: "backspace" },
  "\x1d": { kind: "resume" },
  "\x1a": { kind: "suspend" },
};

export class KeyReader {
  private tail = "";
  private pasting = false;

  /** Whether a paste or an escape sequence has begun and not ended. */
  get isMidway(): boolean {
    return this.pasting || this.tail !== "";
  }

  read(chunk: string): Key[] {
    const input = this.tail + chunk;
    this.tail = UNFINISHED.exec(input.slice(-LONGEST_SEQUENCE))?.[0] ?? "";
    const tokens = input.slice(0, input.length - this.tail.length).match(TOKEN) ?? [];
    return tokens.flatMap((token) => this.keyOf(token) ?? []);
  }

  private keyOf(token: string): Key | null {
    if (token === `${ESC}[200~` || token === `${ESC}[201~`) {
      this.pasting = token === `${ESC}[200~`;
      return { kind: "other" };
    }
    if (this.pasting) return token.startsWith(ESC) ? null : { kind: "text", text: token };
    if (token.startsWith(`${ESC}[`)) return keyOfSequence(token.slice(2));
    return token.length > 2 && "]P_".includes(token.charAt(1)) ? null : keyOfCharacter(token);
  }
}

function keyOfCharacter(text: string): Key {
  return NAMED[text] ?? (/\p{Cc}/u.test(text) ? { kind: "other" } : { kind: "text", text });
}

/** Both agents ask the terminal for kitty's key codes or xterm's modifyOtherKeys. */
function keyOfSequence(body: string): Key | null {
  if (REPORT.test(body)) return null;
  const [, button, action] = MOUSE.exec(body) ?? [];
  if (action) return action === "m" || Number(button) & MOTION_OR_WHEEL ? null : { kind: "other" };
  const coded =
    /^(?<code>\d+)[\d:]*(;(?<held>\d+)(:[12])?)?u$/.exec(body) ??
    /^27;(?<held>\d+);(?<code>\d+)~$/.exec(body);
  const code = Number(coded?.groups?.code);
  const held = (Number(coded?.groups?.held ?? 1) - 1) & ~LOCKS;
  if (code < 128 && held === 0) return keyOfCharacter(String.fromCharCode(code));
  const controlled = code > 64 && code < 128 && held === CONTROL && NAMED[String.fromCharCode(code & 31)];
  return controlled && controlled.kind !== "enter" ? controlled : { kind: "other" };
}
