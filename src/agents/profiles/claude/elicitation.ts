// An MCP server's form, which Claude Code calls an elicitation. Each field is a question of its own.
import { z } from "zod";
import type { SourceOutcome } from "../../../client/source.js";
import { ShoninError } from "../../../protocol/errors.js";
import { isObject } from "../../../protocol/parse.js";
import { picksIn } from "../../../protocol/picks.js";
import { denial } from "../../denial.js";
import type { Input, Permission, Put } from "../../profile.js";

interface Field {
  name: string;
  /** What the card says of it. */
  text: string;
  choices: [label: string, value: unknown][];
  /** Set if it takes typed text, and gives the value that the text stands for. */
  read?(typed: string): unknown;
  isList: boolean;
  isRequired: boolean;
  schema: z.ZodType;
}

const SKIP = "Leave it empty";
const MOST_CHOICES = 99;

/** An allow's `updatedInput` is the filled form. It throws for a form that cards cannot stand for. */
export async function fillForm(request: Input, put: Put): Promise<Permission | null> {
  const { mcp_server_name: server, message, mode = "form", requested_schema: form } = request;
  // The other mode has the person open a link, which must be done at the agent's machine.
  if (mode !== "form") return null;
  if (typeof server !== "string" || typeof message !== "string" || !isObject(form)) throw unreadable();
  const fields = fieldsOf(form);
  const heading = `The MCP server ${server} asks: ${message}`;
  const refusal = (outcome: SourceOutcome) => denial(outcome, "declined");
  if (fields.length === 0) {
    const outcome = await put({
      question: { text: heading, options: ["Accept"], freeText: false, approves: true },
    });
    return outcome.state === "answered" ? { behavior: "allow", updatedInput: {} } : refusal(outcome);
  }
  const filled: [string, unknown][] = [];
  for (const [index, field] of fields.entries()) {
    const { name, choices, isList, isRequired, schema } = field;
    const options = [...choices.map(([label]) => label), ...(isRequired ? [] : [SKIP])];
    const terms = { options, freeText: isList || Boolean(field.read), multiple: isList, approves: true };
    const place = fields.length > 1 ? `(${index + 1}/${fields.length}) ` : "";
    for (let fault = ""; ; ) {
      const outcome = await put({
        question: { text: `${heading}\n\n${place}${field.text}${fault}`, ...terms },
      });
      if (outcome.state !== "answered") return refusal(outcome);
      if (outcome.option === choices.length) break;
      const value = valueIn(outcome, field);
      const { error } = schema.safeParse(value);
      if (!error) {
        filled.push([name, value]);
        break;
      }
      fault = `\n\nThe last answer does not fit. ${error.issues[0]?.message}`;
    }
  }
  return { behavior: "allow", updatedInput: Object.fromEntries(filled) };
}

function fieldsOf({ properties = {}, required }: Input): Field[] {
  if (!isObject(properties)) throw unreadable();
  return Object.entries(properties).map(([name, about]) => {
    if (!isObject(about)) throw unreadable();
    const { type, title, description } = about;
    const isList = type === "array";
    const choices = choicesOf(isList && isObject(about.items) ? about.items : about);
    const read = choices.length > 0 ? undefined : READERS.get(type);
    if (choices.length > MOST_CHOICES || (choices.length === 0 && !read)) throw unreadable();
    const text = [title ?? name, description].filter((part) => typeof part === "string").join(": ");
    const isRequired = Array.isArray(required) && required.includes(name);
    return {
      name,
      text,
      choices,
      read,
      isList,
      isRequired,
      schema: z.fromJSONSchema({ ...about, default: undefined }),
    };
  });
}

const numberIn = (typed: string): number => (typed.trim() ? Number(typed.normalize("NFKC")) : Number.NaN);
const READERS = new Map<unknown, Field["read"]>([
  ["string", (typed) => typed],
  ["number", numberIn],
  ["integer", numberIn],
]);

function choicesOf({ type, enum: values, enumNames, oneOf, anyOf = oneOf }: Input): Field["choices"] {
  if (type === "boolean")
    return [
      ["Yes", true],
      ["No", false],
    ];
  const names = Array.isArray(enumNames) ? enumNames : [];
  if (Array.isArray(values)) return values.map((value, index) => [String(names[index] ?? value), value]);
  const titled = Array.isArray(anyOf) ? anyOf.filter(isObject) : [];
  return titled.map((each) => [String(each.title ?? each.const), each.const]);
}

function valueIn({ option, text }: SourceOutcome, { choices, isList, read }: Field): unknown {
  if (!isList) return option === null ? read?.(text ?? "") : choices[option]?.[1];
  // By their places, since two choices may have one label.
  const places = option === null ? picksIn(text ?? "", Object.keys(choices)) : [option];
  return places?.map((place) => choices[Number(place)]?.[1]);
}

function unreadable(): ShoninError {
  return new ShoninError("bad_request", "The MCP server's form cannot be read.");
}
