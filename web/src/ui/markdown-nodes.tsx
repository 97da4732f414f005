// Markdown as Preact nodes. Every word of the text is drawn, nothing is fetched, and only an address is a link.
import { Lexer, type MarkedToken, type Token, Tokenizer, type Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { proseView, spansOf } from "../sdk.js";
import { Marked } from "./text.js";

/**
 * Stands for an escape or a mark during parsing, whose brackets and backslash would be read as Markdown.
 * The bridge escapes these private characters, so no text holds them.
 */
const STAND_IN = /\ue000(\d+)\ue001/g;

/** HTML stays text. So does a link's definition, which would otherwise vanish from the page. */
class WordsOnly extends Tokenizer {
  override html = (): undefined => undefined;
  override tag = (): undefined => undefined;
  override def = (): undefined => undefined;
}

/** Gives nothing for a text that the parser cannot take, such as one that nests without end. */
export function nodesOf(escaped: string): ComponentChildren[] | undefined {
  const marks: string[] = [];
  const source = spansOf(proseView(escaped))
    .map(({ kind, text }) => (kind === "text" ? text : `\ue000${marks.push(text) - 1}\ue001`))
    .join("");
  try {
    const tokens = new Lexer({ gfm: true, breaks: true, tokenizer: new WordsOnly() }).lex(source);
    return new Drawing(marks).all(tokens);
  } catch {
    return undefined;
  }
}

/** Deeper lists and quotes have no room on a screen. */
const MOST_DEPTH = 24;

class Drawing {
  private depth = 0;

  constructor(private readonly marks: string[]) {}

  all(tokens: Token[]): ComponentChildren[] {
    if (++this.depth > MOST_DEPTH) throw new RangeError("The text nests too deeply.");
    const nodes = tokens.map((token) => this.one(token as MarkedToken));
    this.depth--;
    return nodes;
  }

  private one(token: MarkedToken): ComponentChildren {
    switch (token.type) {
      case "space":
        return null;
      case "paragraph":
        return <p>{this.all(token.tokens)}</p>;
      // The page's own headings are its outline, and an agent's text has no place in that.
      case "heading":
        return <p class={token.depth > 2 ? "subhead" : "subhead major"}>{this.all(token.tokens)}</p>;
      case "blockquote":
        return <blockquote>{this.all(token.tokens)}</blockquote>;
      case "list":
        return this.list(token);
      case "checkbox":
        return token.checked ? "☑ " : "☐ ";
      case "table":
        return this.table(token);
      case "code":
        return (
          <pre>
            {token.lang && <span class="hint">{this.words(token.lang)}</span>}
            {this.words(token.text)}
          </pre>
        );
      case "codespan":
        return <code>{this.words(token.text)}</code>;
      case "strong":
      case "em":
      case "del": {
        const Tag = token.type;
        return <Tag>{this.all(token.tokens)}</Tag>;
      }
      case "link":
      case "image":
        return this.link(token);
      case "hr":
        return <hr />;
      case "br":
        return <br />;
      case "escape":
        return token.text;
      // `raw` keeps an entity as it was typed. Decoded, it could be a hidden character that nothing has marked.
      case "text":
        return token.tokens ? this.all(token.tokens) : this.words(token.raw);
      default:
        return this.words(token.raw);
    }
  }

  /** The pieces stay apart, so that text which Markdown has joined cannot pass for a mark. */
  private words(text: string): ComponentChildren {
    return text
      .split(STAND_IN)
      .map((piece, index) => (index % 2 ? <Marked text={this.marks[Number(piece)] ?? ""} /> : piece));
  }

  /** Each item keeps the number that it was given, since the text may refer to it. */
  private list({ ordered, items }: Tokens.List): VNode {
    const Tag = ordered ? "ol" : "ul";
    return (
      <Tag>
        {items.map(({ raw, tokens }) => (
          <li value={ordered ? Number.parseInt(raw, 10) : undefined}>{this.all(tokens)}</li>
        ))}
      </Tag>
    );
  }

  private table({ header, rows, raw }: Tokens.Table): VNode {
    const letters = (text: string): number => text.replace(/[\s|:\\-]/g, "").length;
    const cells = [header, ...rows].flat().map(({ text }) => text);
    // Markdown drops the cells of a row that has too many.
    if (letters(cells.join("")) < letters(raw)) return <pre>{this.words(raw)}</pre>;
    return (
      <table>
        <thead>
          <tr>{header.map(({ text, tokens }) => (text ? <th>{this.all(tokens)}</th> : <td />))}</tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map(({ tokens }) => (
                <td>{this.all(tokens)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    );
  }

  /** The label is never what is pressed: the address follows it, as the browser would read it. */
  private link({ href, title, tokens, raw }: Tokens.Link | Tokens.Image): ComponentChildren {
    const url = webAddress(href);
    if (!url) return this.words(raw);
    const anchor = (
      <a href={url} target="_blank" rel="noopener noreferrer">
        {url}
      </a>
    );
    if (!/^!?\[/.test(raw)) return anchor;
    return (
      <>
        {this.all(tokens)} ({anchor}
        {title && this.words(` ${title}`)})
      </>
    );
  }
}

/** Only a web address that holds no mark, and no user name that could pose as its host. */
function webAddress(href: string): string | undefined {
  if (!/^https?:\/\/[^\ue000]+$/i.test(href) || !URL.canParse(href)) return undefined;
  const url = new URL(href);
  return url.username || url.password ? undefined : url.href;
}
