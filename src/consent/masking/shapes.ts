// The forms by which a credential gives itself away. The prefixes follow the gitleaks rule set. The lengths are
// looser than there, since providers change them.

const letters = (least: number): string => `[A-Za-z0-9]{${least}}\\w*`;
const dashed = (least: number): string => `[\\w-]{${least},}`;
const base64 = (least: number): string => `[\\w+/-]{${least},}={0,2}`;

/** What a token begins with, and what follows. */
const TOKENS: [prefixes: string, rest: string][] = [
  ["[sr]k_(?:live|test|prod)_", "\\w{12,}"],
  ["(?:gh[pousr]|github_pat|hf|api_org|npm|gsk|whsec|do[opr]_v1|shp(?:at|ca|pa|ss))_", letters(16)],
  ["(?:lin_api|ntn|pnu|rdme|rubygems|sntryu|glsa|CLOJARS|sm_[aps]at|shippo_(?:live|test))_", letters(16)],
  ["(?:sgp|fo1|duffel_(?:live|test)|pscale_(?:tkn|oauth|pw))_", dashed(32)],
  ["(?:sntrys|glc|ops(?=_eyJ)|fm[12][ar]?)_", base64(32)],
  ["(?:sk|xox[abeoprs]|xapp|xai|pypi|pplx|tvly)-", dashed(16)],
  ["gl(?:pat|ptt|rt|dt|ft|cbt|ffct|imt|agent|oas|soat)-", `${dashed(16)}(?:\\.[a-z0-9]{9}\\b)?`],
  ["(?:AGE-SECRET-KEY|PMAK|HRKU|xkeysib|sq0atp|fio-u|tk-us)-", dashed(22)],
  ["(?:pul|ico|p8e)-", "[A-Za-z0-9]{32,}\\b"],
  ["AKIA|ASIA|ABIA|ACCA", "[A-Z0-9]{16}\\b"],
  ["LTAI", "[A-Za-z0-9]{20}\\b"],
  ["AIza", dashed(30)],
  ["ya29\\.|GR1348941", dashed(20)],
  ["AKCp|cmVmd|EZ[AT]K|EAA[AMC]|eyJrIjoi", letters(50)],
  ["ABSK", base64(100)],
  ["dapi|SK", "[a-f0-9]{32}\\b"],
  ["dp\\.(?:pt|ct|sa)\\.|hv[sb]\\.|sha256~", dashed(40)],
  ["dt0c01\\.|SG\\.", `[\\w-]{16,64}\\.${dashed(16)}`],
  ["pat[A-Za-z0-9]{14}\\.", "[a-f0-9]{64}\\b"],
  ["[A-Za-z0-9]{14}\\.atlasv1\\.", dashed(60)],
  ["[\\w~.]{3}\\dQ~", "[\\w~.-]{31,34}"],
  ["eyJ", `${dashed(8)}\\.eyJ${dashed(8)}\\.${dashed(8)}`],
  ["\\d{8,10}:AA", dashed(30)],
];

/** Every token starts with this much, and most words do not. Testing it first spares trying each prefix. */
const LONG_ENOUGH = "(?=[\\w.~+/:-]{19})";

/** A token begins a word, or follows a newline or a tab that is written as `\n` or `\t`. */
export const TOKEN_SHAPES = new RegExp(
  `(?:(?<![\\w-])|(?<=\\\\[nt])|(?<=^-))${LONG_ENOUGH}(?:${TOKENS.map(([prefixes, rest]) => `(?:${prefixes})${rest}`).join("|")})`,
  "gm",
);

/** Addresses whose last part is the credential. Each ends where that part begins, so the host stays visible. */
export const SECRET_ADDRESS = `https?://(?:${[
  "hooks\\.slack(?:-gov)?\\.com/(?:services|workflows|triggers)/(?:\\w{1,24}/){2,3}",
  "(?:\\w{1,12}\\.)?discord(?:app)?\\.com/api/(?:v\\d\\d?/)?webhooks/\\d{1,24}/",
  "api\\.telegram\\.org/(?:file/)?bot\\d{1,16}:",
  "[\\w-]{1,63}\\.webhook\\.office\\.com/webhookb2/[\\w@-]{1,80}/IncomingWebhook/",
  "hooks\\.zapier\\.com/hooks/catch/\\d{1,16}/",
  "maker\\.ifttt\\.com/trigger/[\\w-]{1,80}/(?:json/)?with/key/",
  "open\\.(?:feishu\\.cn|larksuite\\.com)/open-apis/bot/v2/hook/",
  "api\\.netlify\\.com/build_hooks/",
  "api\\.vercel\\.com/v1/integrations/deploy/\\w{1,64}/",
  "hc-ping\\.com/",
].join("|")})`;
