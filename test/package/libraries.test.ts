// What is bundled runs on people's machines too, so it is declared, and audited, like any other dependency.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const json = (path) => JSON.parse(readFileSync(path, "utf8"));
const { packages } = json("package-lock.json");

/** The bundler lists each library that it took in, with the text of its licence. */
const bundled = ["dist/chunks", "dist/web"].flatMap((folder) =>
  readFileSync(`${folder}/LICENCES.md`, "utf8")
    .split(/^## (?=\S+ - \d)/m)
    .slice(1)
    .map((section) => ({
      name: section.split(" ")[0],
      licence: section.slice(section.indexOf("\n")).trim(),
    })),
);

test("`npm audit --omit=dev` covers every bundled library", () => {
  const isAudited = ({ name }) =>
    Object.entries<any>(packages).some(([path, { dev }]) => path.endsWith(`node_modules/${name}`) && !dev);
  expect(bundled.filter((library) => !isAudited(library)).map(({ name }) => name)).toEqual([]);
});

test("each library that is declared as bundled is in a bundle, and each in a bundle ships its licence", () => {
  const declared = Object.keys(json("bundled/package.json").dependencies);
  expect(bundled.map(({ name }) => name)).toEqual(expect.arrayContaining(declared));
  expect(bundled.filter(({ licence }) => licence.length < 200).map(({ name }) => name)).toEqual([]);
});
