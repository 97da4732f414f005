// What a cycle cannot avoid: two round trips to another process, two durable commits, one signature made and checked.
import { generateKeyPairSync, sign, verify } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import WebSocket from "ws";
import { openSqlite } from "../dist/home/sqlite.js";
import { helper, later, scratchFolder } from "./rig.mjs";

export async function startFloor() {
  const [port] = await once(helper("echo.mjs"), "message");
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  await once(socket, "open");
  const db = openSqlite(join(scratchFolder(), "floor.db"));
  db.exec("PRAGMA fullfsync = ON; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  db.exec("CREATE TABLE rows (body TEXT)");
  const insert = db.prepare("INSERT INTO rows VALUES (?)");
  later(() => [socket.close(), db.close()]);
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const text = "x".repeat(750);
  const roundTrip = () => new Promise((resolve) => socket.once("message", resolve).send(text));

  return async () => {
    const started = performance.now();
    await roundTrip();
    insert.run(text);
    const signature = sign("sha256", Buffer.from(text), privateKey);
    await roundTrip();
    if (!verify("sha256", Buffer.from(text), publicKey, signature))
      throw new Error("The signature does not hold.");
    insert.run(text);
    return performance.now() - started;
  };
}
