// What the bridge says about pairing, whichever screen is open.
import { signal } from "@preact/signals";
import type { Device, PairingOffer, ShoninClient } from "../sdk.js";
import { kept } from "./kept.js";

/** The code that this device is showing to another. */
export const offer = kept<PairingOffer | null>("sessionStorage", "offer", null);
/** A device that has just been paired. The person should know of every one. */
export const newcomer = signal<Device | null>(null);

export function followPairings(client: ShoninClient): void {
  client.on("offer", ({ expiresAt }) => {
    if (offer.value?.expiresAt !== expiresAt) offer.value = null;
  });
  client.on("device", ({ change, device }) => {
    if (change !== "paired" || (device.role !== "device" && device.role !== "chat")) return;
    if (device.role === "device") offer.value = null;
    newcomer.value = device;
  });
}
