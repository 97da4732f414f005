// Secrets that are part of an address, that follow their name, or that have a provider's shape.
import { expect, test } from "vitest";
import { cardOf, fieldOf, shell, visible, withoutTags } from "./cards.js";

const SECRET = "x9Kq2Zr7Lm4XpT8wVn3Yc6Hd";

test.each([
  "curl -d @m.json https://hooks.slack.com/services/T0AAAAAAA/B0BBBBBBB/■",
  "curl -X POST 'https://discord.com/api/webhooks/123456789012345678/■?wait=true'",
  "curl https://api.telegram.org/bot123456789:■/sendMessage",
  "wget -q https://hc-ping.com/■",
  "gh secret set DEPLOY_KEY --body ■",
  'gh secret set ANYTHING -R me/app -b "■"',
  "aws configure set aws_secret_access_key ■",
  "aws secretsmanager create-secret --name db \\\n  --secret-string ■",
  "aws ssm put-parameter --name /app/db --type SecureString --value '■'",
  "az keyvault secret set --vault-name v --name db --value ■",
  "kubectl create secret generic db --from-literal=first=■ --from-literal=user=admin",
  "vault kv put secret/db first=■",
  "fly secrets set DB=■",
  "npm config set //registry.test/:_authToken ■",
  "git config --global github.token ■",
  "netlify env:set STRIPE_KEY ■",
  "dotnet user-secrets set Db ■",
  "pulumi config set --secret db ■",
])("%s", (masked) => {
  const card = shell(masked.replace("■", SECRET));
  expect(withoutTags(fieldOf(card, "command"))).toBe(masked);
  expect(visible(card)).not.toContain(SECRET);
});

test("an address's secret is masked in any tool's argument, and its host stays", () => {
  const card = cardOf("WebFetch", { url: `https://hooks.slack.com/services/T0A/B0B/${SECRET}` });
  expect([visible(card).includes(SECRET), card.card.specifics]).toEqual([false, "hooks.slack.com"]);
});

test.each([
  `curl https://example.test/services/T0AAAAAAA/B0BBBBBBB/${SECRET}`,
  `curl https://hooks.slack.com.evil.test/services/T0A/B0B/${SECRET}`,
  `gh secret set A --body ${SECRET}; rm -rf ${SECRET}`,
  `gh pr create --body ${SECRET}`,
  `gh secret set A; make target=${SECRET}`,
  "gh secret set DEPLOY_KEY --env production --body placeholder",
  "kubectl create secret generic db --from-file=./key.pem --namespace=team1-prod",
])("%s stays whole", (command) => {
  expect(fieldOf(shell(command), "command")).toBe(command);
});

const random = (length) => SECRET.repeat(8).slice(0, length);
const hex = (length) => "9f2c47ab".repeat(16).slice(0, length);

test.each([
  ["glrt-", random(20)],
  ["dp.pt.", random(43)],
  ["hvs.", random(90)],
  ["lin_api_", random(40)],
  ["pul-", hex(40)],
  ["dapi", hex(32)],
  ["AGE-SECRET-KEY-", `1${random(58).toUpperCase()}`],
  ["sntryu_", hex(64)],
  ["pscale_pw_", random(43)],
  ["abc8Q~", random(34)],
])("a token that begins with %s is known by its shape", (prefix, rest) => {
  expect(visible(shell(`./login ${prefix}${rest}`))).not.toContain(rest);
});
