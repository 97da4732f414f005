export default `
  -- A passkey is the person's, not a device's: revoking the device that added it leaves it in force.
  CREATE TABLE passkeys (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    origin TEXT NOT NULL,
    public_key BLOB NOT NULL,
    transports TEXT NOT NULL,
    created_at TEXT NOT NULL
  );
`;
