// The terms in which the readers of shell, code and data say where a value may be masked.

/** What may be masked at a place, from nothing to anything. */
export const Allow = {
  /** It runs, or names what is acted on. */
  nothing: 0,
  /** A token of a known shape, in a credential's slot. */
  evidentInSlot: 1,
  /** Whatever stands in a credential's slot. */
  slot: 2,
  /** That, and a token of a known shape anywhere. */
  slotOrEvident: 3,
  /** It is only printed, or is judged again as a script of its own. */
  anything: 4,
} as const;
export type Allow = (typeof Allow)[keyof typeof Allow];

/** A text that may do something, with what may be masked at each of its characters. */
export interface Passage {
  text: string;
  /** The argument or member whose value it is. */
  name?: string;
  allows: Uint8Array;
  /** Where variables are read, if a parser has said so. Any other `$NAME` is taken to be run. */
  expansions?: Set<number>;
  /** The variable whose value takes in an offset, if a parser has said so. */
  assigned?: (at: number) => string | undefined;
  /** Set when text may be run that is only made later, so that merely naming a variable may run it. */
  opaque?: boolean;
}

export function uniformPassage(text: string, allow: Allow, name?: string): Passage {
  return { text, name, allows: new Uint8Array(text.length).fill(allow) };
}

/** Words that make a command or a tool one that destroys what it is given. */
export const DESTROYS =
  /(?:^|[^a-z])(?:rmi?|rmdir|del|delete|remove|destroy|drop|purge|revoke|kill|unlink|uninstall)(?![a-z])/i;
