// What is used of CopilotKit's and AG-UI's types. This package's types must hold without theirs.

/** An event of the AG-UI protocol. */
// biome-ignore lint/suspicious/noExplicitAny: its `type` must fit AG-UI's enum
export type AgUiEvent = { type: any; [field: string]: unknown };

export interface RunInput {
  runId: string;
  /** The whole conversation, as the front end has it. */
  messages: { id: string; role: string }[];
  protocolVersion?: unknown;
}

export interface Agent {
  agentId?: string | undefined;
  runAgent(input: RunInput, subscriber: { onEvent(given: { event: AgUiEvent }): void }): Promise<unknown>;
  abortRun(): void;
}

export interface ThreadRequest {
  threadId: string;
  /** The id that the runtime's `identifyUser` gave. Empty or missing without one. */
  ownerId?: string | undefined;
}

export interface RunRequest extends ThreadRequest {
  agent: Agent;
  input: RunInput;
}
