// What the conformance suite needs of an agent, be it the real program or a player of its recordings.

export interface Driver {
  /** The agent's name in the log. */
  id: string;
  /** Its own prompt stays hidden while Shōnin asks, so a person at its terminal takes the ask back. */
  hidesPrompt: boolean;
  /** Whether a denial's reason reaches its model. */
  takesReason: boolean;
  /** Starts the agent, connected to the bridge of this SHONIN_HOME. Its asks wait for `waitSeconds`. */
  start(shoninHome: string, waitSeconds: number): Promise<RunningAgent>;
}

/** It takes one turn after another. */
export interface RunningAgent {
  /** Starts a turn in which the model calls the shell once for each command. Every call has to ask. */
  run(...commands: string[]): Promise<Turn>;
  /** Ends the agent with SIGKILL, and leaves what it has started. */
  kill(): Promise<void>;
  /** It is also called after `kill`. */
  close(): Promise<void>;
}

export interface Turn {
  /** Does what a person does in order to see the agent's own prompt, and answers it. */
  answer(isYes: boolean): Promise<void>;
  /** Waits for the end of the turn, and gives all that the model has read of its calls. */
  finished(): Promise<string>;
}
