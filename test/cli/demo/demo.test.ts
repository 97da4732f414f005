import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { deviceKeyOf, generateKeyPair, pair, ShoninClient } from "../../../src/client/index.js";
import { cliPath } from "../../../src/home/paths.js";
import { scratchFolders } from "../../setup/support.js";

const scratch = scratchFolders();

test("the demo's asks act on real files, it reports what happened, and Ctrl-C leaves nothing", async () => {
  const demo = startDemo();
  const [, url, code] = await demo.printed(/(http:\S+?)\/?#pair=(\S+)/);
  const [, workspace] = await demo.printed(/act only on (.+)/);
  expect(demo.output()).toContain("scripted model");
  const identity = await pair(url, code, "My phone", await deviceKeyOf(await generateKeyPair()));
  const client = await new ShoninClient({ url, identity }).connect();
  onTestFinished(() => client.close());

  await expect.poll(() => client.asks.length).toBe(3);
  const [builds, port, photos] = ["old-builds", "site.conf", "photos"].map((name) =>
    client.asks.find(({ shown }) => shown.includes(name)),
  );
  expect(builds.choices).toEqual(["once", "session", "always", "deny"]);
  expect(photos.choices).toEqual(["once", "deny"]);
  expect(photos.card.risk.level).toBe("high");
  await demo.printed(/changelog: allowed by .*CHANGELOG.md has the new line/);
  expect((await client.call("rules.list", {})).rules).toMatchObject([{ uses: 1 }]);
  await expect
    .poll(() => client.call("sessions.list", {}))
    .toContainEqual(
      expect.objectContaining({ state: "finished", task: expect.stringContaining("changelog") }),
    );
  await client.decide(builds, { choice: "once" });
  await client.decide(port, { choice: "once" });
  await client.decide(photos, { choice: "deny" });

  await demo.printed(/allowed by My phone. On the disk, old-builds\/ is gone/);
  await demo.printed(/site.conf says port = 8080/);
  await demo.printed(/denied by My phone. On the disk, photos\/ holds 2 of its 2 files/);
  expect(existsSync(join(workspace, "old-builds"))).toBe(false);
  expect(readFileSync(join(workspace, "site.conf"), "utf8")).toContain("8080");
  expect(readdirSync(join(workspace, "photos"))).toHaveLength(2);
  await demo.endsCleanlyOn("SIGINT");
});

test("an ask that expires is raised again, and SIGHUP leaves nothing", async () => {
  const demo = startDemo("--timeout", "1");
  await demo.printed(/(old builds: expired.*holds 3 of its 3 files[\s\S]*){2}/);
  await demo.endsCleanlyOn("SIGHUP");
});

test.each(["SIGTERM", "SIGKILL"])("%s while the gateway starts leaves nothing running", async (signal) => {
  const demo = startDemo();
  await expect.poll(() => demo.children().some(({ command }) => command.includes("read _"))).toBe(true);
  await demo.endsCleanlyOn(signal);
});

function startDemo(...flags) {
  const folder = scratch();
  const child = spawn(process.execPath, [cliPath, "demo", ...flags], {
    env: { ...process.env, TMPDIR: folder },
  });
  onTestFinished(() => void child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const children = () => processes().filter(({ parent }) => parent === child.pid);
  return {
    children,
    output: () => output,
    async printed(pattern) {
      await expect.poll(() => output, { timeout: 110_000 }).toMatch(pattern);
      return pattern.exec(output);
    },
    async endsCleanlyOn(signal) {
      const groups = children().map(({ group }) => group);
      expect(groups).not.toEqual([]);
      child.kill(signal);
      const [code] = await once(child, "exit");
      await expect.poll(() => processes().filter(({ group }) => groups.includes(group))).toEqual([]);
      if (signal !== "SIGKILL") expect([code, readdirSync(folder)]).toEqual([0, []]);
    },
  };
}

function processes() {
  const table = execFileSync("ps", ["-A", "-o", "ppid=,pgid=,stat=,args="], { encoding: "utf8" });
  return [...table.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(([, parent, group, command]) => ({
    parent: Number(parent),
    group: Number(group),
    command,
  }));
}
