import { expect, test } from "vitest";
import { prepareCall } from "../../../src/consent/index.js";
import { checkEndpoint } from "../../../src/outlets/web-push/endpoints.js";
import { noticeOf } from "../../../src/outlets/web-push/notice.js";

const ALL = { showText: true, showAllow: true };
const shell = (command, more = {}) => ({
  tool: "terminal",
  arguments: { command },
  folder: "/srv/app",
  ...more,
});

test.each(["rm -rf build", `mkdir ${"x".repeat(34)}`, `mkdir ${"資".repeat(17)}`])(
  "%s can be allowed from the notification, which holds all of it",
  (command) => {
    const ask = askOf(shell(command));
    expect(noticeFor(ask)).toMatchObject({ digest: ask.digest, text: { line: command, folder: "/srv/app" } });
  },
);

test.each([
  ["41 columns", shell(`mkdir ${"x".repeat(35)}`)],
  ["41 columns of wide characters", shell(`mkdir ${"資".repeat(18)}`)],
  ["high risk", shell("git push -f")],
  ["two lines", shell("ls\nrm -rf build")],
  ["a tab", shell("rm\t-rf build")],
  ["a hidden character", shell("rm -rf a\u200bb")],
  ["a substitution", shell("rm -rf $(cat list)")],
  ["a masked secret", shell("API_TOKEN=Zk39sLq0Pw7x make")],
  ["a smart denial", shell("rm -rf build", { smartDenied: true })],
  ["a scanner finding", shell("rm -rf build", { scannerFinding: true })],
  ["a part that is not shown", shell("rm -rf build", { incomplete: "redacted" })],
  ["another argument", { tool: "terminal", arguments: { command: "rm -rf build", workdir: "/" } }],
  ["the model's claim", { tool: "Bash", arguments: { command: "rm -rf build", description: "tidy" } }],
  ["a tool that is no shell", { tool: "launch", arguments: { command: "go" } }],
  ["no command", { tool: "write_file", arguments: { path: "a" } }],
])("a call with %s can only be denied there", (_, call) => {
  expect(noticeFor(askOf(call))).toMatchObject({ digest: null, canDeny: true });
});

test("a low-risk call can be allowed though the model describes it, and each push names the highest risk", () => {
  const low = askOf({ tool: "Bash", arguments: { command: "git status", description: "Look" } });
  expect(noticeFor(low)).toMatchObject({ digest: low.digest, risk: "low" });
  expect(noticeFor(low, ALL, [low, askOf(shell("git push -f"))]).risk).toBe("high");
});

test("there are no keys while another ask waits too, or for an ask that is answered at its source", () => {
  const ask = askOf(shell("rm -rf build"));
  expect(noticeFor(ask, ALL, [ask, { ...ask, seq: 9 }])).toMatchObject({
    digest: null,
    canDeny: false,
    waiting: 2,
    through: 9,
  });
  expect(noticeFor({ ...ask, offered: [] })).toMatchObject({ digest: null, canDeny: false });
});

test("a device gets only what it chose", () => {
  const ask = askOf(shell("rm -rf build"));
  expect(noticeFor(ask, { showText: true, showAllow: false }).digest).toBeNull();
  const bare = noticeFor(ask, { showText: false, showAllow: false });
  expect(bare).toMatchObject({ text: null, digest: null });
  expect(JSON.stringify(bare)).not.toMatch(/build|srv|Hermes/);
});

test.each(["資", "😀", '"', "\u200b"])("a huge call of %j fits in one push", (character) => {
  const long = character.repeat(3000);
  const ask = askOf({ tool: long, arguments: { path: long }, folder: long });
  const { text } = noticeFor({
    ...ask,
    source: { name: ask.card.tool.repeat(9) },
    conversation: { name: "資".repeat(500) },
    card: { ...ask.card, specifics: long, summary: { en: long, ja: `a${long}` } },
  });
  expect(Buffer.byteLength(JSON.stringify(text))).toBeLessThan(3500);
  expect(text?.summary.ja.isWellFormed()).toBe(true);
  expect(text?.line).toMatch(/…$/);
});

test.each([
  "https://fcm.googleapis.com/fcm/send/x",
  "https://FCM.googleapis.com/wp/x",
  "https://updates.push.services.mozilla.com/wpush/v2/x",
  "https://web.push.apple.com/x",
  "https://wns2-par02p.notify.windows.com/w/?token=x",
])("%s is a push service", (endpoint) => {
  expect(() => checkEndpoint(endpoint)).not.toThrow();
});

test.each([
  "https://other.example/fcm.googleapis.com/x",
  "https://other.example/?fcm.googleapis.com",
  "https://fcm.googleapis.com.other.example/x",
  "https://fcm.googleapis.com@other.example/x",
  "https://other.example\\@fcm.googleapis.com/x",
  "https://notpush.apple.com/x",
  "http://fcm.googleapis.com/x",
  "https://127.0.0.1/x",
  "fcm.googleapis.com",
])("%s is not", (endpoint) => {
  expect(() => checkEndpoint(endpoint)).toThrow(/push (service|endpoint)/);
});

test("a configured list replaces the built-in one", () => {
  expect(() => checkEndpoint("https://a.push.example/x", ["*.push.example"])).not.toThrow();
  expect(() => checkEndpoint("https://fcm.googleapis.com/x", ["*.push.example"])).toThrow("pushHosts");
});

function askOf(call): any {
  const prepared = prepareCall(call, { agent: "Hermes", conversation: "chat" }, Buffer.alloc(32));
  return {
    ...prepared,
    id: "a1",
    seq: 1,
    kind: "approval",
    offered: ["once", "deny"],
    source: { name: "Hermes" },
    conversation: { name: "資".repeat(500) },
  };
}

function noticeFor(ask, choices = ALL, waiting = [ask]) {
  return noticeOf({ type: "ask", ask, waiting, quiet: false }, choices);
}
