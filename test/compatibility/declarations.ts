import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** From a built SDK's .d.ts files: each name that it exports, types too, and each public member of those. */
export function declaredIn(folder) {
  const read = (name) => readFileSync(join(folder, name), "utf8").replace(/\/\*\*.*?\*\//gs, "");
  const exported = [
    ...read("index.d.ts").matchAll(/^export (?:type )?(?:\{(.*)\}|\*) from "(.+)\.js"/gm),
  ].flatMap(
    ([, names, file]) =>
      names?.match(/\w+(?=\s*(?:,|$))/g) ??
      read(`${file}.d.ts`).match(/(?<=^export (?:declare )?\w+ )(?!class)\w+/gm),
  );
  const members = readdirSync(folder)
    .filter((name) => name.endsWith(".d.ts"))
    .flatMap((name) => read(name).split(/^(?=export |interface )/m))
    .flatMap((declaration) => {
      const owner = /(?:class|interface|type) (\w+)/.exec(declaration)?.[1];
      const names =
        declaration.match(/(?<=^ {4}(?:abstract |readonly |get |static )*)\w+\??(?=[(:<])/gm) ?? [];
      return exported.includes(owner) ? names.map((member) => `${owner}.${member}`) : [];
    });
  return [...exported, ...members].map((name) => `shonin/client declares ${name}`);
}
