// A request to a chat route comes from a browser, and what is kept of it is shown to all of that user's pages.

import { ClientError } from '../../client/errors.js';
import type { ToolOutput, TurnInput, TurnRequest } from '../../client/turns/ai-sdk-turn.js';
import type { UiSdk } from './ui-chunks.js';

export interface Part {
  type: string;
  text?: string;
  state?: string;
  toolCallId?: string;
  approval?: { id: string; approved?: boolean; reason?: string };
}

interface Message {
  id: string;
  role: string;
  parts: Part[];
}

export interface Turn {
  threadId: string;
  after: string | null;
  input: TurnInput<Message>;
  /** The text of the user's message. */
  request: string | undefined;
  /** The parts of the body's messages that answer an approval. */
  answered: Part[];
}

const refuse = (message: string) => new ClientError('BAD_USER_INPUT', message);
const areIds = (list: unknown) => Array.isArray(list) && list.every((id) => typeof id === 'string');

function readOutput(given: ToolOutput): ToolOutput {
  const { toolCallId, state } = Object(given) as ToolOutput;
  if (typeof toolCallId === 'string') {
    if (given.state === 'output-available')
      return { toolCallId, state: given.state, output: given.output ?? null };
    if (given.state === 'output-error')
      return { toolCallId, state: given.state, errorText: `${given.errorText}` };
  }
  throw refuse(`A tool's output needs a toolCallId, and cannot have the state ${JSON.stringify(state)}.`);
}

/** Apps that load the history themselves send only the last message, as `message`. */
export async function readTurn(sdk: UiSdk, body: unknown): Promise<Turn> {
  const { id: threadId, turn, messages: list, message } = Object(body);
  const { after, adds, removes, outputs } = Object(turn) as TurnRequest;
  const hasIds = typeof threadId === 'string' && (after === null || typeof after === 'string');
  if (!hasIds || !areIds(adds) || !areIds(removes) || !Array.isArray(outputs))
    throw refuse('This route takes the requests of useEventailChat or EventailChatTransport.');
  const all: Message[] = Array.isArray(list) ? list : [message];
  const last = all.at(-1);
  if (typeof last?.id !== 'string' || !Array.isArray(last.parts))
    throw refuse('The body needs "messages", or the last of them as "message".');

  if (last.role === 'assistant') {
    if (last.parts.some((part) => part?.state === 'approval-requested'))
      throw new ClientError('CONFLICT', 'A tool is still waiting to be approved or denied.');
    const answered = all
      .flatMap((each) => each?.parts ?? [])
      .filter((part) => part?.state === 'approval-responded');
    const input = { continues: last.id, outputs: outputs.map(readOutput) };
    return { threadId, after, input, request: undefined, answered };
  }

  const added = new Set([...adds, last.id]);
  const messages = all.filter((each) => added.has(each?.id));
  if (messages.some(({ role }) => role !== 'user')) throw refuse('A new message must have the role "user".');
  if (!(await sdk.safeValidateUIMessages({ messages })).success)
    throw refuse('The message is not one that the AI SDK can read.');
  const texts = last.parts.flatMap(({ type, text }) => (type === 'text' ? [text] : []));
  const request = texts.join('\n') || undefined;
  return { threadId, after, input: { messages, removes }, request, answered: [] };
}
