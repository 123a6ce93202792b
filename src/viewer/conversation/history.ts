import type { SaidFragment } from '../generated/graphql.js';

export type Message = SaidFragment;
export type Part = Message['parts'][number];

/** Messages that follow each other, and are all new to the model or all known from before. */
export interface Stretch {
  /** The index of its first message. */
  from: number;
  isNew: boolean;
  messages: Message[];
}

/** Which messages the previous call was not given. A message that is given once more than before is new. */
function comparedWith(input: readonly Message[], previous: readonly Message[]): boolean[] {
  const left = new Map<string, number>();
  for (const message of previous) {
    const text = JSON.stringify(message);
    left.set(text, (left.get(text) ?? 0) + 1);
  }
  return input.map((message) => {
    const text = JSON.stringify(message);
    const count = left.get(text) ?? 0;
    left.set(text, count - 1);
    return count <= 0;
  });
}

/** With no call to compare with, all up to the model's last answer before the user's latest turn is history. */
function sinceLastAnswer(input: readonly Message[]): boolean[] {
  const turn = input.findLastIndex(({ role }) => role === 'USER');
  const answer = input.findLastIndex(({ role }, index) => role === 'ASSISTANT' && index < turn);
  return input.map(({ role }, index) => index > answer || role === 'SYSTEM');
}

/**
 * Divides a call's input into what is new and what is history. A system prompt is a stretch of its own.
 * @param previous The input of the call before it in its run, if there is one.
 */
export function stretchesOf(input: readonly Message[], previous: readonly Message[] = []) {
  const news = comparedWith(input, previous);
  const compared = news.some((isNew, index) => !isNew && input[index]?.role !== 'SYSTEM');
  const stretches: Stretch[] = [];
  for (const [index, isNew] of (compared ? news : sinceLastAnswer(input)).entries()) {
    const [message, last] = [input[index] as Message, stretches.at(-1)];
    const apart = message.role === 'SYSTEM' || last?.messages[0]?.role === 'SYSTEM';
    if (last?.isNew === isNew && !apart) last.messages.push(message);
    else stretches.push({ from: index, isNew, messages: [message] });
  }
  return { stretches, compared };
}

export const answerOf = (text: string): Message => ({
  role: 'ASSISTANT',
  parts: [{ __typename: 'TextPart', text }],
});

/**
 * An agent that gave no answer of its own has the streamed text of all its calls, joined. This tells them apart again.
 * @param inner The text of each span inside it.
 */
export function inTurns(output: Message[], inner: readonly (string | null)[]): Message[] {
  const [first, ...later] = inner.filter((text): text is string => Boolean(text));
  const joined = output.length === 1 && output[0]?.parts.find((part) => part.__typename === 'TextPart')?.text;
  if (!first || !joined || joined.length <= first.length) return output;
  // The two were not read at the same moment, so the last call may have said more since.
  return [first, ...later].join('').startsWith(joined) ? [first, ...later].map(answerOf) : output;
}
