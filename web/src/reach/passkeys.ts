import { t } from "../language.js";
import { type Params, type ShoninClient, ShoninError } from "../sdk.js";

type Json = Record<string, unknown>;
type Library = typeof import("@simplewebauthn/browser");

/** Asks for a fingerprint or face, if the bridge wants one for this purpose. */
export async function prove(
  client: ShoninClient,
  purpose: Params<"passkeys.challenge">,
): Promise<Json | undefined> {
  const { options } = await client.call("passkeys.challenge", purpose).catch((error: ShoninError) => {
    // Nothing has been decided yet, so a lost reply leaves no doubt.
    throw error.code === "outcome_unknown" ? new ShoninError("bridge_unreachable") : error;
  });
  if (!options) return undefined;
  return ceremony(({ startAuthentication }) => startAuthentication({ optionsJSON: options as never }));
}

/** The system's prompt can hide the page, which then connects anew. So each call after one waits for that. */
export async function addPasskey(client: ShoninClient): Promise<void> {
  const proof = await prove(client, { for: "adding" });
  const { options } = await (await client.connect()).call("passkeys.begin", { proof });
  const response = await ceremony(({ startRegistration }) =>
    startRegistration({ optionsJSON: options as never }),
  );
  await (await client.connect()).call("passkeys.add", { response });
}

export async function removePasskey(client: ShoninClient, id: string): Promise<void> {
  const proof = await prove(client, { for: "removing", id });
  await (await client.connect()).call("passkeys.remove", { id, proof });
}

async function ceremony(perform: (library: Library) => Promise<object>): Promise<Json> {
  const library = await import("@simplewebauthn/browser");
  try {
    return { ...(await perform(library)) };
  } catch (cause) {
    const { name, message } = cause as Error;
    const words: Record<string, string> = {
      NotAllowedError: t(
        "The passkey was not confirmed. Nothing was done.",
        "パスキーを確認できませんでした。何も行っていません。",
      ),
      InvalidStateError: t(
        "This device already holds one of the passkeys.",
        "この端末のパスキーは登録済みです。",
      ),
    };
    throw new Error(words[name] ?? message, { cause });
  }
}
