// A thread is stored as a chat. Each of AG-UI's runs is a stage of a turn, and its events are that stage's chunks.
import type { ChatProtocol } from '../adapters/core/chunk-writer.js';
import type { ChatLog, ChatStage, ChatTurn } from '../client/turns/chat-log.js';
import type { AgUiEvent, RunInput, ThreadRequest } from './shapes.js';

export const AG_UI: ChatProtocol = {
  name: 'ag-ui',
  deltaOf({ type, messageId, toolCallId }) {
    if (!/_(?:CONTENT|ARGS)$/.test(type)) return undefined;
    return { stream: `${type} ${toolCallId ?? messageId}`, field: 'delta', slow: type === 'TOOL_CALL_ARGS' };
  },
};

/** What a stage's `ui_turn` holds. */
export interface StageInput {
  /** AG-UI's id of the run. */
  runId: string;
  ownerId: string;
}

export const inputOf = ({ input }: ChatStage): Partial<StageInput> => Object(input);

/** A caller's turns. Callers without an id count as one. */
export function turnsOf(log: ChatLog, { ownerId = '' }: ThreadRequest): ChatTurn[] {
  return log.turns.filter(({ stages }) => stages.every((stage) => inputOf(stage).ownerId === ownerId));
}

/** The messages of an input that no stored event has given, so that a replay shows each once. */
export function newMessages(turns: readonly ChatTurn[], { messages }: RunInput): RunInput['messages'] {
  const known = new Set<unknown>();
  for (const event of turns.flatMap(({ stages }) => stages).flatMap(({ chunks }) => chunks)) {
    known.add(event.messageId);
    if (event.type === 'RUN_STARTED') for (const { id } of Object(event.input).messages ?? []) known.add(id);
  }
  return messages.filter(({ id }) => !known.has(id));
}

export function endsRun({ type }: AgUiEvent): boolean {
  return type === 'RUN_FINISHED' || type === 'RUN_ERROR';
}
