// A session's life, as a pure function from one state to the next.
import { posix } from "node:path";
import type { Session } from "../protocol/sessions.js";
import type { SessionNews } from "../queue/sessions.js";

/** What is stored of a session. Its `name` is the source's own, and its `state` is never `waiting`. */
export interface Story extends Omit<Session, "reply" | "stop"> {
  /** When the news that last set its state happened. */
  stateAtMs: number;
}

const TASK_LENGTH = 80;
const MESSAGE_LENGTH = 2000;
/** A shorter prompt, such as "go on", continues the task that there is. */
const SHORTEST_NEW_TASK = 20;

/** `present` masks and escapes a text, and cuts it to a length. */
export function storyAfter(
  known: Story | undefined,
  news: SessionNews,
  present: (text: string, length: number) => string,
  nowMs: number,
): Story {
  const { id, source, event, atMs = nowMs } = news;
  const line = (text: string, length = 200): string => present(text.replace(/\s+/g, " ").trim(), length);
  const fact = (name: "folder" | "repo" | "branch", text: string | null | undefined): string | null =>
    text === undefined ? (known?.[name] ?? null) : text && line(text, 1000);
  const now = new Date(nowMs).toISOString();
  const story: Story = {
    ...(known ?? { task: null, state: "finished", lastTurn: null, lastMessage: null, stopping: false }),
    id,
    agent: source.agent,
    source,
    name: news.name === undefined ? (known?.name ?? source.name) : line(news.name),
    folder: fact("folder", news.folder),
    repo: fact("repo", news.repo && posix.basename(news.repo)),
    branch: fact("branch", news.branch),
    startedAt: known?.startedAt ?? now,
    updatedAt: now,
    stateAtMs: known?.stateAtMs ?? 0,
  };
  const prompt = event.type === "prompt" ? event.text?.trim() : undefined;
  if (prompt && (story.task === null || prompt.length >= SHORTEST_NEW_TASK))
    story.task = line(prompt, TASK_LENGTH);
  if (event.type === "finished" && event.text?.trim() && (atMs >= story.stateAtMs || story.state === "ended"))
    story.lastMessage = present(event.text.trim(), MESSAGE_LENGTH);
  if (atMs < story.stateAtMs) {
    // The end of the last turn can be overtaken by the end of its session.
    return event.type === "finished" && story.state === "ended" ? { ...story, lastTurn: event.how } : story;
  }
  switch (event.type) {
    case "started":
      return story.state === "ended" ? { ...story, state: "finished", stateAtMs: atMs } : story;
    case "prompt":
      return { ...story, state: "working", lastTurn: null, stopping: false, stateAtMs: atMs };
    case "finished":
      return { ...story, state: "finished", lastTurn: event.how, stopping: false, stateAtMs: atMs };
    case "ended":
      return { ...story, state: "ended", stopping: false, stateAtMs: atMs };
  }
}
