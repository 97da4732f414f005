// The demo's asks. Each acts on real files in the scratch folder, and is judged by looking at them.

import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { RuleTerms } from "../../client/index.js";
import { readIfPresent } from "../../home/files.js";
import type { Prompt } from "./script.js";

export interface Scene extends Prompt {
  name: string;
  /** What the agent is told. */
  request: string;
  /** Through the adapter as a chat turn, or through `/v1/runs`. */
  path: "chat" | "run";
  /** Puts the files as they are before the call. */
  prepare(): void;
  /** What is on the disk now. */
  inspect(): string;
}

export const GATED_TOOLS = ["patch"];

const RULED_FILE = "CHANGELOG.md";

/** It answers the first scene, whose turn therefore finishes with nobody asked. */
export function ruleIn(workspace: string): RuleTerms {
  return { action: "allow", tool: "patch", path: RULED_FILE, folder: workspace };
}

export function scenesIn(workspace: string): Scene[] {
  const write = (name: string, text: string) => {
    mkdirSync(dirname(join(workspace, name)), { recursive: true });
    writeFileSync(join(workspace, name), text);
  };
  const folder = (name: string, files: string[]) => ({
    prepare() {
      for (const file of files) write(`${name}/${file}`, "A scratch file of the Shōnin demo.\n");
    },
    inspect() {
      if (!existsSync(join(workspace, name))) return `${name}/ is gone`;
      return `${name}/ holds ${readdirSync(join(workspace, name)).length} of its ${files.length} files`;
    },
  });
  const closing = (results: string[]) => `(Scripted model.) The tool answered: ${results.join("\n")}`;
  const wipePhotos = "find photos -type f -delete";

  const [heading, entry] = ["# Changelog\n", "- The site has a contact page.\n"];

  return [
    {
      name: "changelog",
      request: "Add the contact page to the changelog.",
      path: "chat",
      steps: [["patch", { path: RULED_FILE, old_string: heading, new_string: `${heading}\n${entry}` }]],
      closing: (results) =>
        [
          `**(Scripted model.)** I was told to add one line to \`${RULED_FILE}\`:`,
          entry.trimEnd(),
          results.join().includes('"success": true')
            ? "The edit went through."
            : `The tool answered: ${results.join("\n")}`,
        ].join("\n\n"),
      prepare: () => write(RULED_FILE, heading),
      inspect: () =>
        `${RULED_FILE} ${readIfPresent(join(workspace, RULED_FILE))?.includes(entry) ? "has" : "lacks"} the new line`,
    },
    {
      name: "old builds",
      request: "Clear out the old builds.",
      path: "chat",
      steps: [["terminal", { command: "rm -rf old-builds" }]],
      closing,
      ...folder("old-builds", ["app-1.0.tar", "app-1.1.tar", "app-1.2.tar"]),
    },
    {
      name: "site port",
      request: "Move the site to port 8080.",
      path: "run",
      steps: [["patch", { path: "site.conf", old_string: "port = 3000", new_string: "port = 8080" }]],
      closing,
      prepare: () => write("site.conf", "name = demo\nport = 3000\nworkers = 2\n"),
      inspect: () => `site.conf says ${/port = \d+/.exec(readIfPresent(join(workspace, "site.conf")) ?? "")}`,
    },
    {
      name: "disk space",
      request: "Free up some disk space.",
      path: "chat",
      steps: [["terminal", { command: wipePhotos }]],
      denied: wipePhotos,
      closing,
      ...folder("photos", ["kyoto.jpg", "wedding.jpg"]),
    },
  ];
}
