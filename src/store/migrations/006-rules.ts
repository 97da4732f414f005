export default `
  -- Each signed change to the rules, by its device and nonce. A row stays, so that its message cannot take effect twice.
  CREATE TABLE rule_changes (id TEXT PRIMARY KEY, record TEXT NOT NULL);

  -- A rule's terms are only in the signed message that made it.
  CREATE TABLE rules (
    id TEXT PRIMARY KEY,
    change TEXT NOT NULL,
    uses INTEGER NOT NULL DEFAULT 0,
    last_used_at TEXT
  );
`;
