export default `
  -- What has changed in an open ask since its row in asks was written. It overrides that row.
  CREATE TABLE ask_progress (seq INTEGER PRIMARY KEY, progress TEXT NOT NULL);
`;
