// Whether there is somebody to ask, and whether they can be alerted and can confirm.
import type { Caller, Result } from "../../client/index.js";
import { type Finding, ok, warning } from "../../protocol/finding.js";

export async function checkDevices(client: Caller, publicUrl: string | undefined): Promise<Finding[]> {
  const names = (await client.call("devices.list", {})).map(({ name }) => name);
  if (names.length === 0) {
    return [warning("devices", "No device is paired, so nobody can answer.", "Run `shonin pair`.")];
  }
  return [
    ok("devices", `Paired: ${names.join(", ")}.`),
    ...(await checkPush(client, publicUrl)),
    ...(await checkPasskeys(client, publicUrl)),
    ...(await checkRules(client)),
  ];
}

async function checkRules(client: Caller): Promise<Finding[]> {
  // A bridge from before there were rules may still be running.
  const { paused, unreadable = [] } = await client
    .call("rules.list", {})
    .catch(() => ({}) as Partial<Result<"rules.list">>);
  return [
    ...(paused ? [warning("rules", "Shōnin is paused, so every call asks.", "Run `shonin resume`.")] : []),
    ...unreadable.map((id) =>
      warning(
        "rules",
        "A stored rule cannot be read, so every call asks.",
        `Run \`shonin rules remove ${id}\`.`,
      ),
    ),
  ];
}

async function checkPush(client: Caller, publicUrl: string | undefined): Promise<Finding[]> {
  const subscribed = await client.call("push.status", {});
  const turnOn =
    "Turn notifications on in the receiver's settings on that device, and send a test from there.";
  if (subscribed.length === 0) {
    // With no public address there is no phone to push to.
    return publicUrl
      ? [warning("push", "No device has push on, so a phone sees asks only while open.", turnOn)]
      : [];
  }
  return subscribed.map(({ name, lastAt, lastError }) =>
    lastError
      ? warning("push", `The last push to ${name} failed. ${lastError}`, turnOn)
      : ok(
          "push",
          lastAt ? `The push service took the last push to ${name}.` : `${name} has push on; none sent yet.`,
        ),
  );
}

async function checkPasskeys(client: Caller, publicUrl: string | undefined): Promise<Finding[]> {
  const origins = (await client.call("passkeys.list", {})).map(({ origin }) => origin);
  if (!publicUrl || origins.length === 0 || origins.includes(new URL(publicUrl).origin)) return [];
  const message = `No passkey works at ${publicUrl}, so \`always\` and smart-denied asks cannot be allowed there.`;
  return [warning("passkeys", message, "Run `shonin passkey off`, then add one at the new address.")];
}
