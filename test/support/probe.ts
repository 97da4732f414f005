import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const HOOKS = ["pre_tool_call", "pre_approval_request", "post_approval_response", "post_tool_call"];

// It writes down what Hermes passes to hooks and to our adapter. `change` then alters Hermes itself.
const source = (change) => `
import json, os
from gateway.platforms.base import BasePlatformAdapter
import tools.approval as approval
EXTRA = {}
def note(kind, kw):
    with open(os.path.join(os.environ["HERMES_HOME"], "probe.jsonl"), "a") as out:
        out.write(json.dumps({"kind": kind, "kw": kw}, default=str) + "\\n")
def spy(cls, **_):
    if original := cls.__dict__.get("send_exec_approval"):
        def send(self, **kw):
            note("send_exec_approval", kw)
            return original(self, **kw | EXTRA)
        cls.send_exec_approval = send
BasePlatformAdapter.__init_subclass__ = classmethod(spy)
def register(ctx):
    for name in ${JSON.stringify(HOOKS)}:
        ctx.register_hook(name, lambda name=name, **kw: note(name, kw))
${change}
`;

/** Adds a second plugin to a stack that has not started yet. */
export function installProbe(stack, change = "") {
  const folder = join(stack.gateway.home, "plugins", "probe");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "plugin.yaml"), "name: probe\n");
  writeFileSync(join(folder, "__init__.py"), source(change));
  stack.configure(["plugins", "enabled"], ["probe", "shonin"]);
}

export function probed(stack) {
  const lines = readFileSync(join(stack.gateway.home, "probe.jsonl"), "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}
