/** The agents that `connect` and `hook` know. */
export const AGENTS = ["claude", "codex"] as const;
export type Agent = (typeof AGENTS)[number];

const TITLES: Record<Agent, string> = { claude: "Claude Code", codex: "Codex" };

/**
 * How long the bridge waits for an answer. Both fit within the agents' own default of 600 s for a hook.
 * Codex shows no dialog while a hook waits, so somebody at its terminal is kept waiting all that time.
 */
export const WAIT_SECONDS: Record<Agent, number> = { claude: 540, codex: 60 };

function isAgent(name: unknown): name is Agent {
  return AGENTS.includes(name as Agent);
}

export function titleOf(agent: string): string {
  return isAgent(agent) ? TITLES[agent] : agent;
}
