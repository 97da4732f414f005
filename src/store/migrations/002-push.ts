export default `
  -- The endpoint is null once its service has ended it. The row stays, to say so and to keep the choices.
  CREATE TABLE push_subscriptions (
    device TEXT PRIMARY KEY REFERENCES credentials (id),
    endpoint TEXT UNIQUE,
    p256dh TEXT NOT NULL,
    auth TEXT NOT NULL,
    show_text INTEGER NOT NULL,
    show_allow INTEGER NOT NULL,
    last_at TEXT,
    last_error TEXT
  );
`;
