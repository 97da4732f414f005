export default `
  CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

  CREATE TABLE asks (seq INTEGER PRIMARY KEY, record TEXT NOT NULL);

  -- Append-only. Every column but seq, body and hash is derived from the body, so none can disagree with it.
  CREATE TABLE log (
    seq INTEGER PRIMARY KEY,
    body TEXT NOT NULL,
    hash TEXT NOT NULL,
    ask_id TEXT AS (body ->> '$.record.ask.id'),
    ask_seq INTEGER AS (body ->> '$.record.ask.seq'),
    source_key TEXT AS ((body ->> '$.record.ask.source.id') || ' ' || (body ->> '$.record.key'))
  );
  CREATE INDEX log_by_ask ON log (ask_seq);
  CREATE INDEX log_by_key ON log (source_key);

  -- A revoked row stays, so that its public key outlives it.
  CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    name TEXT NOT NULL,
    public_key TEXT,
    token_hash TEXT,
    paired_by TEXT,
    created_at TEXT NOT NULL,
    revoked_at TEXT
  );

  CREATE TABLE held_grants (
    id TEXT PRIMARY KEY,
    source_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    session TEXT,
    expires_at TEXT NOT NULL,
    uses INTEGER NOT NULL DEFAULT 0,
    listing TEXT NOT NULL
  );
  CREATE INDEX held_grants_by_call ON held_grants (fingerprint);

  -- Where a grant that a source holds came from. The source alone knows whether it is still in force.
  CREATE TABLE grant_origins (id TEXT PRIMARY KEY, origin TEXT NOT NULL) WITHOUT ROWID;

  CREATE TABLE runs (run_id TEXT PRIMARY KEY, gateway TEXT NOT NULL, status TEXT NOT NULL);

  CREATE TABLE activity (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    tool TEXT,
    text TEXT NOT NULL
  );
  CREATE INDEX activity_by_conversation ON activity (conversation);
`;
