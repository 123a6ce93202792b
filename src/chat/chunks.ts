import type { UIMessageChunk } from 'ai';
import type { TurnInput } from '../client/turns/ai-sdk-turn.js';
import type { ChatTurn, TurnStatus } from '../client/turns/chat-log.js';

const ERRORS: Partial<Record<TurnStatus, string>> = {
  'cut-off': 'The answer was cut off.',
  failed: 'The answer failed.',
};

export function inputOf(turn: ChatTurn, stage: number): TurnInput {
  return Object(turn.stages[stage]?.input);
}

/** The SDK doubles a message whose id changes, and makes up an id on each device for one that has none. */
export function answerIdOf(turn: ChatTurn): string {
  const first = turn.stages[0]?.chunks[0];
  const given = first?.type === 'start' ? (first.messageId as string | undefined) : undefined;
  return inputOf(turn, 0).continues ?? given ?? `${turn.runId}-answer`;
}

/** How a turn stands for its user, to whom it does not matter what becomes of the run after a whole answer. */
export function statusOf({ status, stages }: ChatTurn): TurnStatus {
  const chunks = stages.at(-1)?.chunks ?? [];
  if (status === 'running') return status;
  if (chunks.some(({ type }) => type === 'error')) return 'failed';
  const last = chunks.at(-1);
  const isWhole = last?.type === 'finish' && last.finishReason !== 'tool-calls';
  return isWhole && ERRORS[status] ? 'done' : status;
}

/** Whether a turn has ended so that it can be resumed: it waits for an approval, or maybe for a tool of the browser. */
export function mayGoOn(turn: ChatTurn | undefined): boolean {
  return turn !== undefined && ['paused', 'done'].includes(statusOf(turn));
}

/** What to tell the user of a turn that went wrong. A run's own error is not for them. */
export function errorOf(turn: ChatTurn): string | undefined {
  const sent = turn.stages.at(-1)?.chunks.find(({ type }) => type === 'error');
  return sent ? String(sent.errorText) : ERRORS[statusOf(turn)];
}

/** A stage's chunks. A turn that sent none and returned a string, such as a guard's refusal, has that as its text. */
export function chunksOf(turn: ChatTurn, stage: number): readonly UIMessageChunk[] {
  const chunks = (turn.stages[stage]?.chunks ?? []) as readonly UIMessageChunk[];
  if (chunks.length > 0 || turn.answer === null || stage < turn.stages.length - 1) return chunks;
  const id = 'answer';
  return [
    { type: 'text-start', id },
    { type: 'text-delta', id, delta: turn.answer },
    { type: 'text-end', id },
  ];
}

/** A copy, since the SDK keeps a data chunk as a part and changes it. Its message's id is given apart. */
export function forSdk(chunk: UIMessageChunk): UIMessageChunk {
  return chunk.type === 'start' ? { ...chunk, messageId: undefined } : { ...chunk };
}
