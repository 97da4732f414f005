export default `
  -- The whole entry, compressed. Where it is set, body holds only what the derived columns read.
  ALTER TABLE log ADD COLUMN packed BLOB;

  -- The terms of each entry about an ask, by its seq. The bridge fills this and log_hours in the background.
  CREATE VIRTUAL TABLE log_terms USING fts5 (
    terms, tokenize = 'ascii', detail = none, content = '', contentless_delete = 1
  );
  -- FTS5 would merge hundreds of pages in one statement. The bridge asks for a few at a time instead.
  INSERT INTO log_terms (log_terms, rank) VALUES ('automerge', 0);

  -- The first and the last entry about an ask that closed in each hour since 1970.
  CREATE TABLE log_hours (hour INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL);
`;
