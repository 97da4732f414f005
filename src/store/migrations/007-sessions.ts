export default `
  CREATE TABLE sessions (id TEXT PRIMARY KEY, session TEXT NOT NULL);

  -- What became of an allowed call, by its ask's seq. The result is null while the call runs.
  -- It is the agent's word and no decision, so it stands outside the hash chain.
  CREATE TABLE results (seq INTEGER PRIMARY KEY, session TEXT NOT NULL, result TEXT);
  CREATE INDEX results_awaited ON results (session) WHERE result IS NULL;

  ALTER TABLE push_subscriptions ADD COLUMN on_finished INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE push_subscriptions ADD COLUMN quiet_hours TEXT;
`;
