import type { Command } from "commander";
import type { AddressRow } from "../addresses.js";
import { type JsonOption, print } from "../output.js";
import type { Ways } from "./reach.js";

const addresses = () => import("../addresses.js");

/** The ways that bring the whole receiver to a phone. */
export const addressWays: Ways = {
  names: ["tailscale", "url"],
  addCommands(command) {
    command("tailscale", "Serve the receiver on your Tailscale network.", "shonin reach tailscale")
      .option("--funnel", "serve it on the internet, so that the phone needs no Tailscale")
      .action(async (flags: { funnel?: boolean }, self: Command) =>
        announce(self.optsWithGlobals(), await (await addresses()).setUpTailscale(flags)),
      );
    command(
      "url <url>",
      "Give the address at which a proxy or tunnel of your own serves the bridge.",
      "shonin reach url https://shonin.example.com",
    ).action(async (url: string, _: JsonOption, self: Command) =>
      announce(self.optsWithGlobals(), await (await addresses()).setUpUrl(url)),
    );
  },
  list: async () => (await addresses()).listAddresses(),
  off: async (name) => (await addresses()).turnAddressOff(name as AddressRow["name"]),
};

function announce(flags: JsonOption, address: { url: string }): void {
  print(
    flags,
    address,
    ({ url }) =>
      `The bridge's address is now ${url}\nPair a phone with \`shonin pair\`. \`shonin doctor\` checks that the address leads here.`,
  );
}
