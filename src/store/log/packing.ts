// An entry is 2 to 4 kB of JSON, so as text it would take a whole page of the database for itself.
import { deflateRawSync, inflateRawSync } from "node:zlib";

/** A longer entry fills its pages anyway, and compressing it would hold up its commit. */
const LONGEST_PACKED = 32_000;

/** What most entries have in common. It is part of the stored format: no entry can be read with another. */
const dictionary = Buffer.from(
  [
    '"proof":{"message":"{\\"type\\":\\"shonin.decision\\",\\"version\\":1,\\"bridge\\":\\"b_\\",\\"ask\\":\\"a\\",',
    '\\"digest\\":\\"\\",\\"choice\\":\\"once\\",\\"grant\\":null,\\"text\\":null}","signature":"",',
    '"publicKey":"MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE"}"by":{"kind":"device","id":"device-',
    '{"format":1,"seq":,"record":{"ask":{"id":"a","seq":,"state":"allowed","kind":"approval",',
    '"source":{"id":"agent:local:","agent":"","name":" on "},',
    '"conversation":{"id":"","name":""},"session":{"id":"","repo":"","branch":"main","task":null},',
    '"shown":"Tool: Bash\\n  command: \\nFolder: /home/\\nAgent: \\nConversation: ","digest":"",',
    '"card":{"tool":"Bash","summary":{"en":"","ja":""},"specifics":"","risk":{"level":"low","reasons":[]},',
    '"commands":[],"warnings":[],"denyOnly":null,"options":[],"freeText":false},',
    '"choices":["once","session","deny"],"offered":["once","deny"],"reach":{},"suggestedRules":[],',
    '"canHandBack":false,"canRetry":false,"holder":"owner","confirmation":"delivered","via":["hook"],',
    '"createdAt":"","expiresAt":"","settledAt":"","waitedMs":,"choice":"once","grant":null,"text":null,',
    '"by":{"kind":"rule","id":"r-","name":"the starter rules"},"cause":null,"ranAnyway":false,"retriedBy":null},',
    '"key":"","credential":"local","boot":null,"context":{"place":{"home":"","folder":"","repo":""}},',
    '"tellsResult":true,"sourceGrant":null,"terms":{"fingerprint":"","session":"","holdsSession":true},',
    '"resumable":false,"decisions":[{"id":"","rules":["r-"],"proof":null}],"winner":"',
  ].join(""),
);

/** Null for a body that is kept as text. */
export function pack(body: string): Uint8Array | null {
  return body.length > LONGEST_PACKED ? null : deflateRawSync(body, { dictionary, chunkSize: 2048 });
}

/** Damaged bytes give an empty body, which no hash fits. */
export function unpack(packed: Uint8Array): string {
  try {
    // Under 4 kB, a buffer comes from Node's pool.
    return inflateRawSync(packed, { dictionary, chunkSize: 4000 }).toString();
  } catch {
    return "";
  }
}
