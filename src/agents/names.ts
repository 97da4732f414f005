/** The agents that `connect` and `hook` know. */
export const AGENTS = ["claude", "codex"] as const;
export type Agent = (typeof AGENTS)[number];

const TITLES: Record<Agent, string> = { claude: "Claude Code", codex: "Codex" };

export function isAgent(name: unknown): name is Agent {
  return AGENTS.includes(name as Agent);
}

export function titleOf(agent: string): string {
  return isAgent(agent) ? TITLES[agent] : agent;
}
