// OpenCode's `permission` settings. It runs what they do not mention, and the last rule that matches decides.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { valueAt } from "../../../home/values.js";
import { isObject } from "../../../protocol/parse.js";
import type { AskSettings, Input } from "../../profile.js";
import { settingsIn } from "../../settings.js";
import { configFolder } from "./home.js";

export interface Rule {
  permission: string;
  pattern: string;
  action: unknown;
}

/** `permission` overrides the rules of these built-in agents, so their refusal to edit has to be said again. */
const READ_ONLY: [agent: string, edit: unknown][] = [
  ["plan", { "*": "deny", "*opencode/plans/*.md": "ask" }],
  ["explore", "deny"],
];

/** The person's own files. A later one overrides an earlier one. */
export function personalFiles(): string[] {
  return ["config.json", "opencode.json", "opencode.jsonc"].map((name) => join(configFolder(), name));
}

/** The permissions of the tools that can do harm, with those of the MCP servers in these settings. */
export function gatedIn(...settings: Input[]): string[] {
  const servers = settings.flatMap(({ mcp }) => Object.keys(isObject(mcp) ? mcp : {}));
  return [...new Set(["bash", "edit", "webfetch", ...servers.map((name) => `${toolPrefixOf(name)}*`)])];
}

export function toolPrefixOf(server: string): string {
  return `${server.replace(/[^\w-]/g, "_")}_`;
}

/** A single action stands for every permission. */
export function tableOf(permission: unknown): Input {
  return isObject(permission) ? permission : permission === undefined ? {} : { "*": permission };
}

export function rulesOf(permission: unknown): Rule[] {
  return Object.entries(tableOf(permission)).flatMap(([name, patterns]) =>
    Object.entries(tableOf(patterns)).map(([pattern, action]) => ({ permission: name, pattern, action })),
  );
}

export function matches(name: string, pattern: string): boolean {
  const source = pattern.replace(/[^\w]/g, (sign) =>
    sign === "*" ? ".*" : sign === "?" ? "." : `\\${sign}`,
  );
  return new RegExp(`^${source}$`, "s").test(name);
}

/** It fills only gaps, and never puts a rule where it would override one of the person's. */
export function askSettings(): AskSettings {
  const file = personalFiles().findLast(existsSync) ?? join(configFolder(), "opencode.json");
  const others = personalFiles()
    .filter((path) => path !== file)
    .map(settingsIn);
  return {
    file,
    valuesFor(own) {
      const table = tableOf(own.permission);
      const rules = [...others, own].flatMap((each) => [...rulesOf(each.permission), ...switchesIn(each)]);
      const values = gatedIn(...others, own).flatMap((name) => {
        const theirs = rules.filter(
          ({ permission }) => matches(name, permission) || matches(permission, name),
        );
        const patterns = isObject(table[name]) ? table[name] : {};
        // Their patterns can follow ours only if all of them stand under this one key.
        if (theirs.length > Object.keys(patterns).length || "*" in patterns) return [];
        // A project's patterns are merged into a map, but would replace a single word.
        const set =
          name === "bash" || name === "edit" || theirs.length > 0 ? { "*": "ask", ...patterns } : "ask";
        return [{ at: ["permission", name], set }];
      });
      const isUnset = (agent: string): boolean =>
        [...others, own].every((each) => valueAt(each, ["agent", agent, "permission"]) === undefined);
      const kept = READ_ONLY.filter(([agent]) => isUnset(agent) && values.some(({ at }) => at[1] === "edit"));
      return [
        ...values,
        ...kept.map(([agent, set]) => ({ at: ["agent", agent, "permission", "edit"], set })),
      ];
    },
  };
}

/** The older `tools` setting, as the rules that OpenCode puts before those of `permission`. */
export function switchesIn({ tools }: Input): Rule[] {
  return Object.entries(isObject(tools) ? tools : {}).map(([tool, isOn]) => ({
    permission: /^(?:write|patch)$/.test(tool) ? "edit" : tool,
    pattern: "*",
    action: isOn ? "allow" : "deny",
  }));
}
