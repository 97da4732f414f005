export default `
  -- The messages that stand in a chat app, with their buttons' tokens. The subject is an ask's or a session's id.
  CREATE TABLE chat_posts (
    place TEXT NOT NULL,
    subject TEXT NOT NULL,
    post TEXT NOT NULL,
    PRIMARY KEY (place, subject)
  );
`;
