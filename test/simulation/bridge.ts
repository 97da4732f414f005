import { Credentials } from "../../src/devices/credentials.js";
import { Board } from "../../src/outlets/chats/board.js";
import { Health } from "../../src/outlets/chats/health.js";
import type { Service } from "../../src/outlets/chats/service.js";
import { outletFeature } from "../../src/outlets/feature.js";
import type { Outlet, OutletNeeds } from "../../src/outlets/outlet.js";
import { Grants } from "../../src/policy/grants/grants.js";
import { HeldGrants } from "../../src/policy/grants/held.js";
import { Book } from "../../src/policy/rules/book.js";
import { ruleFeature } from "../../src/policy/rules/feature.js";
import { rulePolicies } from "../../src/policy/rules/policies.js";
import { AskQueue } from "../../src/queue/queue.js";
import { Intake } from "../../src/relay/intake.js";
import { Relay } from "../../src/relay/relay.js";
import { Secrets } from "../../src/relay/secrets.js";
import { sourceFeature } from "../../src/relay/sources/feature.js";
import { Sweeper } from "../../src/relay/sweep.js";
import { Hub } from "../../src/server/hub.js";
import { SqliteAskStore } from "../../src/store/ask-store.js";
import type { Ground } from "./ground.js";

interface Outside {
  report(error: unknown): void;
  announced(record): void;
  demandPasskey(): Promise<void>;
  chat: Service;
  push: Outlet;
}

export const clocks = () => ({ wallMs: Date.now(), steadyMs: performance.now() });

export type Bridge = ReturnType<typeof startBridge>;

/** One life of the bridge's real parts. It knows only what is in the database. */
export function startBridge({ db, home, chat }: Ground, outside: Outside) {
  const { report } = outside;
  const credentials = new Credentials(db, home, report);
  const isInForce = (id) => credentials.get(id) !== undefined;
  const store = new SqliteAskStore(db);
  const book = new Book({ db, store, isInForce });
  const held = new HeldGrants(db);
  const { restrictions, allowances } = rulePolicies(book);
  const policies = [restrictions, new Grants(db, held, () => []), allowances];
  const queue = new AskQueue({ store, policies, isInForce, report });
  queue.on("changed", outside.announced);
  const [relay, secrets] = [new Relay(queue), new Secrets(db.secret)];
  const intake = new Intake(queue, relay, secrets);
  const needs: any = {
    ...{ db, credentials, isInForce, store, book, queue, relay, secrets, intake },
    bridgeId: db.bridgeId,
    hub: new Hub(),
    logger: { info() {}, warn() {}, error: ({ err }) => report(err) },
    background: (work) => void work.catch(report),
    agents: [],
    sessions: { addHosts() {}, get() {}, on: () => () => {} },
    addresses: () => ({ reachable: false }),
    demandPasskey: outside.demandPasskey,
    recallHeld: async () => {},
  };
  const handlers: any = { ...sourceFeature(needs).handlers, ...ruleFeature(needs).handlers };

  const health = new Health("model", needs);
  const choices = () => ({ language: "en", replies: true, onFinished: false, quietHours: null }) as const;
  let board!: Board;
  const outlets = outletFeature(needs, [
    () => ({ outlets: () => [outside.push] }),
    (given: OutletNeeds) => {
      board = new Board(given, { id: "chat", service: outside.chat, credential: chat, choices }, health);
      return { outlets: () => [board], stop: () => health.end() };
    },
  ]);
  const sweeper = new Sweeper(needs, clocks());
  return {
    ...{ needs, credentials, store, book, held, queue, relay, handlers, board, sweeper },
    /** Nothing of this life may go on to use the database. */
    kill() {
      health.end();
      void outlets.stop?.();
    },
  };
}
