export default `
  -- Tokens that were issued before there was such a right keep it.
  ALTER TABLE credentials ADD COLUMN may_link INTEGER NOT NULL DEFAULT 1;

  -- The state of the files that a grant's diff was made against. Null for a call that had no diff.
  ALTER TABLE held_grants ADD COLUMN files TEXT;

  -- Revoking a device ends its grants in that same commit, and any that its last decisions go on to make.
  CREATE VIEW unrevoked_grants AS
    SELECT rowid AS place, * FROM held_grants
    WHERE NOT EXISTS (
      SELECT 1 FROM credentials WHERE credentials.id = listing ->> '$.by.id' AND revoked_at IS NOT NULL
    );

  -- The Hermes homes that have linked. While one is away, it may still hold grants.
  CREATE TABLE gateways (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    credential TEXT NOT NULL,
    seen_at TEXT NOT NULL
  );

  -- When the person last spoke, or a tool last started. Unlike activity, it is not trimmed.
  CREATE TABLE conversation_moves (conversation TEXT PRIMARY KEY, at TEXT NOT NULL) WITHOUT ROWID;
  INSERT INTO conversation_moves
    SELECT conversation, max(at) FROM activity WHERE kind IN ('said', 'tool_started') GROUP BY conversation;
`;
