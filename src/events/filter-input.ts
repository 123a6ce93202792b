// GraphQL's filters as a program writes them: in a server's options, and for the client.

/** Fields combine with AND. */
export interface EventFilterInput {
  /** Any of: an exact type, `*`, or a glob such as `tool_*`. */
  types?: readonly string[];
  excludeTypes?: readonly string[];
  agentName?: string;
  runId?: string;
  threadId?: string;
  toolName?: string;
  since?: string | Date;
  until?: string | Date;
  /** Each of its keys equals the event's. */
  metadata?: Record<string, unknown>;
  text?: string;
}

/** Fields combine with AND. */
export interface RunFilterInput {
  id?: string;
  agentName?: string;
  threadId?: string;
  status?: readonly ('RUNNING' | 'SUCCEEDED' | 'FAILED' | 'CANCELLED' | 'PAUSED' | 'ABANDONED')[];
  hasErrors?: boolean;
  isRoot?: boolean;
  /** Each of its keys equals that of the run's first event. */
  metadata?: Record<string, unknown>;
  since?: string | Date;
  until?: string | Date;
  labels?: Record<string, string | number | boolean>;
  text?: string;
  search?: string;
  score?: { name: string; min?: number; max?: number };
  /** With its delegates'. */
  minCost?: number;
  /** Whether it has a cost that leaves out no model call, its delegates' included. */
  isPriced?: boolean;
  /** A running run counts its time so far. */
  minDurationMs?: number;
  /** Calls of one tool with the same arguments. */
  minRepeatedCalls?: number;
}
