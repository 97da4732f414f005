// The SDK's live copy of the bridge, as signals.
import { batch, computed, signal } from "@preact/signals";
import {
  type Ask,
  type ConnectionState,
  type Device,
  type DeviceIdentity,
  type Gateway,
  ShoninClient,
} from "../sdk.js";

/** A burst of a thousand asks is drawn a few times, not a thousand. */
const GATHER_MS = 30;
let due: ReturnType<typeof setTimeout> | undefined;

/** Set by `connect`, before any screen that uses it is drawn. */
export let client: ShoninClient;

export const connection = signal<ConnectionState>("closed");
/** Null until the bridge has accepted this browser's key, on every load of the page. */
export const me = signal<Device | null>(null);
export const openAsks = signal<Ask[]>([]);
export const gateways = signal<Gateway[]>([]);
export const waiting = computed(() => openAsks.value.filter(({ state }) => state === "waiting"));
export const online = computed(() => connection.value === "online");

/** The bridge's time in ms, renewed every second. */
export const now = signal(Date.now());
setInterval(() => {
  now.value = client?.now() ?? Date.now();
}, 1000);

export function connect(identity: DeviceIdentity): ShoninClient {
  client?.close();
  client = new ShoninClient({ url: location.origin, identity });
  client.on("connection", mirror);
  client.on("change", () => {
    due ??= setTimeout(mirror, GATHER_MS);
  });
  // A refusal shows as the connection's state.
  client.connect().catch(() => {});
  return client;
}

export function mirror(): void {
  clearTimeout(due);
  due = undefined;
  batch(() => {
    connection.value = client.connection;
    me.value = client.connection === "refused" ? null : client.me;
    openAsks.value = withoutUnasked(client.asks);
    gateways.value = client.gateways;
    now.value = client.now();
  });
}

/** An ask that a rule or a grant answers is on its way back as it arrives, and would only flash across the screen. */
function withoutUnasked(asks: Ask[]): Ask[] {
  const shown = new Set(openAsks.peek().map(({ id }) => id));
  return asks.filter(({ id, state }) => state !== "relaying" || shown.has(id));
}
