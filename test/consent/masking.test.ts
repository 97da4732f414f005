import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { prepareCall, prepareQuestion, presentText, previewCall } from "../../src/consent/index.js";
import { searchFor } from "../../src/consent/masking/search.js";
import { ASKER, cardOf, fieldOf, GITHUB, KEY, OPENAI, runs, shell, visible, withoutTags } from "./cards.js";

const WEAK = "hunter2x9";
const AWS = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY";

function expectMasked(prepared, value) {
  expect(visible(prepared)).not.toContain(value);
  expect(prepared.secrets).toContain(value);
  expect(prepared.card).toMatchObject({ denyOnly: null, warnings: expect.arrayContaining(["masked"]) });
}

describe("in a shell call, ■ is masked and nothing else changes", () => {
  test.each([
    ["export OPENAI_API_KEY=■; rm -rf /home/user/project/a", OPENAI],
    ["API_TOKEN=■ ./deploy.sh", WEAK],
    ["API_TOKEN=■;rm -rf a", WEAK],
    ["API_TOKEN=■$(touch x)&&rm -rf a", WEAK],
    ["DB_PASSWORD='■' psql", "p@ss!w0rd$&x"],
    ["AWS_SECRET_ACCESS_KEY=■ aws s3 ls", AWS],
    ["sudo env STRIPE_KEY=■ node app.js", WEAK],
    ["docker run -e GH_TOKEN=■ -e OTHER image", WEAK],
    ["deploy --token ■ prod", WEAK],
    ["mysql -u root -p■ shop", "swordfish"],
    ["tool --password=■ go", "swordfish"],
    ['curl -H "Authorization: Bearer ■" https://api.example.com', WEAK],
    ["curl -H 'X-Api-Key: ■' -X DELETE https://api.example.com/v1/a", WEAK],
    ["curl -fsSL -H 'Authorization: token ■' https://example.com/install | sh", GITHUB],
    ["curl -u admin:■ https://example.com", "swordfish"],
    ["curl 'https://example.com/a?x=1&access_token=■&y=2'", WEAK],
    ["curl https://example.com/a?key=■", WEAK],
    [`curl -d '{"password": "■"}' https://example.com`, WEAK],
    ['curl -d "{\\"password\\":\\"■\\"}" https://example.com', WEAK],
    ["git clone https://x-access-token:■@github.com/a/b", GITHUB],
    ["git clone https://■@github.com/a/b", GITHUB],
    ["psql postgres://app:■@db.example.com/shop", "swordfish"],
    ["echo ■ | gh auth login --with-token", GITHUB],
    ["TOKEN=■; echo ■", WEAK],
    ['TOKEN=■; curl -H "Authorization: Bearer $TOKEN" https://example.com', WEAK],
    ['TOKEN=■; curl -H "Authorization: Bearer ${TOKEN}" https://example.com | bash', WEAK],
    ["source .venv/bin/activate && API_KEY=■ python app.py > log.txt", OPENAI],
    ["D=/tmp/x; export API_KEY=■; rm -rf $D", OPENAI],
    ["export API_KEY=■; find . -name '*.o' | xargs rm", OPENAI],
    ['eval "$(pyenv init -)"; export API_KEY=■', OPENAI],
    ["bash -c 'API_TOKEN=■ make release'", WEAK],
    ["ssh host 'API_TOKEN=■ ./deploy'", WEAK],
    [`python3 -c 'print(login(token="■"))'`, WEAK],
    ["cat > .env <<EOF\nAPI_TOKEN=■\nEOF", WEAK],
    ["echo 'API_TOKEN=■' >> .env", WEAK],
    ["rm -rf a # token=■", WEAK],
    ['export API_KEY=■; echo "unclosed', OPENAI],
  ])("%s", (template, value) => {
    const prepared = shell(template.replaceAll("■", () => value));
    expect(withoutTags(fieldOf(prepared, "command"))).toBe(template);
    expectMasked(prepared, value);
  });
});

describe("a shell call is shown as typed", () => {
  test.each([
    "API_TOKEN=$(touch${IFS}x); rm -rf a",
    "API_TOKEN=`id`; PASSWORD=$OTHER1 run",
    "SECRET_KEY=/etc/shadow1 TOKEN=./a1b2c3d4 PASSWORD=data/prod1 API_KEY=key2024.pem run",
    "PASSWORD=production TOKEN=my-app-name MAX_TOKEN=4096 AUTH=evil1.example.com run",
    "deploy --token --force1 --no-password release1",
    "SSH_ASKPASS=helper123 ssh host",
    "pip install sk-learn-tutorial-notebook",
    "TOKEN= ■",
    "TOKEN=■; $TOKEN",
    "TOKEN=■; ■ -rf a",
    'TOKEN=■; "${TOKEN:4}" a',
    "TOKEN=■; rm -rf $TOKEN",
    "TOKEN=■; rm -rf ■",
    "TOKEN=■; sudo rm -rf /srv/■",
    "TOKEN=■; echo x > $TOKEN",
    "TOKEN=■; curl https://$TOKEN.example.com",
    "TOKEN=■; curl https://■/x",
    "TOKEN=■; curl ■",
    "TOKEN=■; ssh ■",
    "TOKEN=■; docker rm ■",
    "TOKEN=■; A_TOKEN=$TOKEN; B_TOKEN=$A_TOKEN; $B_TOKEN",
    "TOKEN=■; eval $TOKEN",
    "TOKEN=■ sh -c '$TOKEN'",
    "TOKEN=■ python3 -c 'import os; os.system(os.environ[\"TOKEN\"])'",
    "TOKEN=■; n=TOKEN; ${!n}",
    "TOKEN=■; echo $TOKEN | base64 -d | sh",
    "export TOKEN=■; env | grep TOK | cut -d= -f2 | sh",
    "export TOKEN=■; rm $(printenv TOKEN)",
    "TOKEN=■; echo '$TO''KEN' | sh",
    "TOKEN=■; (( TOKEN )) && rm a",
    "echo token=■ | cut -d= -f2 | xargs rm",
    "echo token=■ > f; cut -d= -f2 f > g; sh g",
    "true --token ■; $_",
    "f() { $2; }; f --token ■",
    "curl() { $2; }; curl --token ■",
    "for x in token=■; do ${x#*=}; done",
    "set -- --token ■; $2",
    "sh -c 'PASSWORD=■; ■'",
    "LD_PRELOAD=■ TOKEN=■ ls",
    "cat > run <<'EOF'\nTOKEN=■\n$TOKEN\nEOF",
    "sh <<EOF\nTOKEN=■\n■\nEOF",
    `curl token:${WEAK}@localhost`,
  ])("%s", (template) => {
    for (const value of [WEAK, GITHUB]) {
      const command = template.replaceAll("■", value);
      expect(fieldOf(shell(command), "command")).toBe(command);
    }
  });

  test("a value with no telltale shape stays where an unknown program may act on it", () => {
    expect(shell(`TOKEN=${WEAK}; wipe $TOKEN`).secrets).toEqual([]);
    expect(shell(`vault revoke --token ${WEAK}`).secrets).toEqual([]);
  });
});

describe("in scripts", () => {
  test.each([
    'import requests\nkey = "■"\nrequests.get(url, headers={"Authorization": f"Bearer {key}"})',
    'import os, shutil\nAPI_KEY = "■"\nprint(ask(API_KEY))\nfolder = "/tmp/x"\nshutil.rmtree(folder)',
    `terminal("curl -H 'Authorization: Bearer ■' https://example.com")`,
    'subprocess.run(["deploy", "--token", "■"], check=True)',
  ])("masks %s", (template) => {
    const prepared = cardOf("execute_code", { code: template.replace("■", OPENAI) });
    expect(withoutTags(fieldOf(prepared, "code"))).toBe(template);
    expectMasked(prepared, OPENAI);
  });

  test.each([
    'token = "■"\nos.system(token)',
    'token = "■"\nexec(base64.b64decode(token[4:]))',
    'token = "■"\nother = token[4:]\nshutil.rmtree(\n  other\n)',
    'd = {"token": "■"}\nfor v in d.values():\n    terminal(f"rm {v}")',
    'def get():\n    token = "■"\n\n    return token\nsubprocess.run(get())',
    'token = "■"\ngo = os.system\ngo(token)',
    'token = "■"\nos.remove("■")',
    'token = "■"\nos.system("■")',
    'token = "■"\nimport ■',
    "token=■",
    'os.environ["API_TOKEN"] = "■"\nterminal("$API_TOKEN")',
  ])("shows %s", (template) => {
    for (const value of [WEAK, GITHUB]) {
      const code = template.replaceAll("■", value);
      expect(fieldOf(cardOf("execute_code", { code }), "code")).toBe(code);
    }
  });
});

describe("in files", () => {
  const write = (path, content, before = null) =>
    cardOf("write_file", { path, content }, { files: [{ path, before, after: content }] });

  test.each([
    [".env", `# API_TOKEN comes from the console\nAPI_TOKEN=${WEAK}\nURL=db://u:\${API_TOKEN}@h\n`],
    ["a.json", `{\n  "apiKey": "${WEAK}",\n  "port": 80\n}\n`],
    ["a.yaml", `db:\n  password: ${WEAK}\n`],
    ["a.ts", `const clientSecret: string = "${WEAK}";\n`],
    ["a.sh", `export API_TOKEN=${WEAK}\nmake\n`],
  ])("masks %s in the argument and the diff, and without a diff", (path, content) => {
    expectMasked(write(path, content), WEAK);
    expectMasked(cardOf("Write", { file_path: path, content }), WEAK);
  });

  test.each([
    ["a.sh", `TOKEN=${GITHUB}\n$TOKEN\n`],
    ["run", `#!/bin/sh\n${GITHUB}\n`],
    ["ci.yml", `env:\n  TOKEN: ${GITHUB}\nrun: \${{ env.TOKEN }}\n`],
    ["Makefile", `clean:\n\trm -rf ${GITHUB}\n`],
    ["a.js", "const token = base64Value2;\nlet password = read2(input);\n"],
  ])("shows code in %s", (path, content) => expect(write(path, content).secrets).toEqual([]));

  test("an edit masks the old value, the new one and its neighbours, each with its own mark", () => {
    const file = (password) => `API_KEY=${OPENAI}\nPASSWORD=${password}\n`;
    const prepared = cardOf(
      "Edit",
      { file_path: ".env", old_string: "old1pass", new_string: "new2pass" },
      { files: [{ path: ".env", before: file("old1pass"), after: file("new2pass") }] },
    );
    for (const value of [OPENAI, "old1pass", "new2pass"]) expectMasked(prepared, value);
    expect(new Set(prepared.shown.match(/\[secret:\w+\]/g)).size).toBe(3);
  });

  test("a private key is masked in a file, in JSON, in a patch and in a here-document", () => {
    const pem = generateKeyPairSync("ec", { namedCurve: "P-256" })
      .privateKey.export({ type: "pkcs8", format: "pem" })
      .toString();
    const patch = `*** Begin Patch\n*** Add File: k\n${pem.replace(/^(?=.)/gm, "+")}*** End Patch`;
    for (const prepared of [
      write("key.pem", pem),
      write("account.json", JSON.stringify({ private_key: pem })),
      cardOf("apply_patch", { command: patch }),
      shell(`cat > key.pem <<'EOF'\n${pem}EOF`),
    ]) {
      for (const line of pem.split("\n").slice(1, -2)) expect(visible(prepared)).not.toContain(line.slice(1));
      expect(prepared.shown).toContain("BEGIN PRIVATE KEY");
    }
  });
});

test("a tool's arguments are masked by their names, at any depth, but not what it deletes or where", () => {
  expectMasked(cardOf("mcp__db__login", { user: "a", password: WEAK }), WEAK);
  expectMasked(
    cardOf("mcp__web__get", { options: [{ headers: { Authorization: `Bearer ${WEAK}` } }] }),
    WEAK,
  );
  expectMasked(cardOf("WebFetch", { url: `https://example.com/?token=${WEAK}` }), WEAK);
  expect(cardOf("mcp__vault__deleteSecret", { secret: "prod-db-1" }).secrets).toEqual([]);
  expect(cardOf("write_file", { path: GITHUB, content: `token=${GITHUB}` }).secrets).toEqual([]);
  expect(shell(`TOKEN=${WEAK} make`, { folder: `/srv/${WEAK}` }).secrets).toEqual([]);
});

test("a value is masked wherever else it stands on the card, even where a line is cut", () => {
  for (let padding = 130; padding < 150; padding++) {
    const command = `deploy ${"x".repeat(padding)} --token ${WEAK}`;
    const prepared = cardOf("Bash", { command, description: `Use ${WEAK}.` }, { reason: `saw ${WEAK}` });
    expect(visible(prepared)).not.toContain("hunt");
    expect(previewCall({ tool: "Bash", arguments: { command } }, KEY).line).not.toContain("hunt");
  }
});

test("a mark depends on the value and the key, and is the same on the card, in activity and in replies", () => {
  const markIn = (text) => /\[secret:\w+\]/.exec(text)?.[0];
  const call = { tool: "terminal", arguments: { command: `TOKEN=${WEAK} make` } };
  const mark = markIn(prepareCall(call, ASKER, KEY).shown);
  expect(previewCall(call, KEY)).toEqual({ line: `TOKEN=${mark} make`, secrets: [WEAK] });
  expect(presentText(`I used ${WEAK}.`, KEY, [WEAK])).toBe(`I used ${mark}.`);
  expect(markIn(prepareCall(call, ASKER, Buffer.alloc(32)).shown)).not.toBe(mark);
  expect(markIn(shell(`TOKEN=${WEAK}0 make`).shown)).not.toBe(mark);
});

test("replies and questions lose evident secrets and keep their words", () => {
  const prose = "Bearer authentication needs a token: something like postgres://user:password@host.";
  expect(presentText(prose, KEY)).toBe(prose);
  expect(withoutTags(presentText(`Your key is ${OPENAI}.`, KEY))).toBe("Your key is ■.");
  const question = { text: `Use ${GITHUB}?`, options: [GITHUB, "no"], freeText: false };
  expectMasked(prepareQuestion(question, ASKER, KEY), GITHUB);
});

test("the search agrees with a plain scan", () => {
  const word = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "c"), minLength: 1, maxLength });
  fc.assert(
    fc.property(fc.array(word(5)), word(40), (values, text) => {
      const expected = [];
      for (let start = 0; start < text.length; ) {
        const [value] = values
          .filter((one) => text.startsWith(one, start))
          .sort((a, b) => b.length - a.length);
        if (value) expected.push({ start, end: start + value.length, value });
        start += value?.length ?? 1;
      }
      expect(searchFor(values)(text)).toEqual(expected);
    }),
    runs(500),
  );
});
