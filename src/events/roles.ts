import type { EventType } from './catalog.js';

export const SPAN_KINDS = ['RUN', 'AGENT', 'TURN', 'MODEL', 'STREAM', 'TOOL', 'TASK', 'OPERATION'] as const;
export type SpanKind = (typeof SPAN_KINDS)[number];

/** Starts and ends pair up within a family: a span kind, but with external agents kept apart. */
export type Family = SpanKind | 'EXTERNAL';

/** The part that an event type plays in a span. */
export interface SpanRole {
  family: Family;
  starts: boolean;
}

const PAIRS: [Family, starts: EventType[], ends: EventType[]][] = [
  ['RUN', ['run_start'], ['run_complete']],
  ['AGENT', ['agent_start'], ['agent_complete', 'agent_end', 'cancellation']],
  ['EXTERNAL', ['external_agent_start'], ['external_agent_complete']],
  ['TURN', ['turn_start'], ['turn_end']],
  ['MODEL', ['model_request'], ['model_response']],
  ['STREAM', ['stream_start'], ['stream_end']],
  ['TOOL', ['tool_start', 'tool_call'], ['tool_complete', 'tool_error', 'tool_result']],
  ['TASK', ['task_created'], ['task_completed']],
  ['OPERATION', ['operation_start'], ['operation_complete']],
];

const ROLES = new Map<string, SpanRole>();
for (const [family, starts, ends] of PAIRS) {
  for (const type of starts) ROLES.set(type, { family, starts: true });
  for (const type of ends) ROLES.set(type, { family, starts: false });
}

export function spanRole(type: string): SpanRole | undefined {
  return ROLES.get(type);
}

/** The event by which a rule marks a run. It is for those who operate the agent, so no scoped token sees it. */
export const RULE_MATCHED = 'rule_matched' satisfies EventType;

const ANNOTATIONS = new Set<string>([
  'run_score',
  RULE_MATCHED,
  ...(['cancel_request', 'approval_response', 'steering_request'] as const),
  ...(['run_cancelled', 'run_abandoned', 'run_recovered'] as const),
] satisfies EventType[]);

/** Whether events of this type are said about a run, and are none of its work. They change none of its times or labels. */
export function isAnnotation(type: string): boolean {
  return ANNOTATIONS.has(type);
}

export const AGENTS: Family[] = ['AGENT', 'EXTERNAL'];
export const STEPS: Family[] = ['RUN', ...AGENTS, 'TURN'];
export const ANYWHERE: Family[] = [...STEPS, 'MODEL', 'STREAM', 'TOOL', 'OPERATION'];

/** What can hold a span that has no parent link. No family holds itself, so parallel calls are siblings. */
export const HOLDERS: Record<Family, Family[]> = {
  RUN: [],
  AGENT: ['RUN', 'TOOL'],
  EXTERNAL: ['RUN', 'AGENT', 'TURN', 'TOOL'],
  TURN: ['RUN', ...AGENTS],
  MODEL: STEPS,
  STREAM: [...STEPS, 'MODEL'],
  TOOL: STEPS,
  TASK: ['RUN', ...AGENTS],
  OPERATION: [...STEPS, 'TOOL'],
};

export function isAgent(family: Family): boolean {
  return family === 'AGENT' || family === 'EXTERNAL';
}
