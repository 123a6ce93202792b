import { createUIMessageStream, type UIMessage, type UIMessageChunk } from 'ai';
import type { Client } from '../client/client.js';
import { AI_SDK } from '../client/turns/ai-sdk-turn.js';
import type { ChatOptions, ChatTurn } from '../client/turns/chat-log.js';
import { loadChat } from '../client/turns/follow-chat.js';
import { answerIdOf, chunksOf, forSdk, inputOf, statusOf } from './chunks.js';
import {
  type ToolPart,
  withApprovals,
  withEarlierToolsEnded,
  withOutputs,
  withToolsEnded,
} from './tool-parts.js';

/** A chat as its user sees it, without the turns that were edited or regenerated away. */
export interface Transcript {
  readonly messages: readonly UIMessage[];
  /** The turn of each message, also of those that have been replaced. */
  readonly turns: ReadonlyMap<string, ChatTurn>;
}

/** Each turn's answer, and the message that it went on from. A turn never changes, so only a new one is read. */
const answers = new WeakMap<ChatTurn, { earlier: UIMessage | undefined; answer: UIMessage }>();

function joined(chunk: UIMessageChunk | undefined, next: UIMessageChunk): UIMessageChunk | undefined {
  if (chunk?.type === 'tool-input-delta' && next.type === chunk.type && next.toolCallId === chunk.toolCallId)
    return { ...chunk, inputTextDelta: chunk.inputTextDelta + next.inputTextDelta };
  const isText = chunk?.type === 'text-delta' || chunk?.type === 'reasoning-delta';
  if (!isText || next.type !== chunk.type || next.id !== chunk.id) return undefined;
  return { ...chunk, ...next, delta: chunk.delta + next.delta };
}

/** The fewest chunks that give what `useChat` shows: it stops at an error, and shows a step once that has a part. */
function condensed(chunks: readonly UIMessageChunk[]): UIMessageChunk[] {
  const result: UIMessageChunk[] = [];
  for (const chunk of chunks) {
    if (chunk.type === 'error') break;
    const both = joined(result.at(-1), chunk);
    if (both) result[result.length - 1] = both;
    else result.push(forSdk(chunk));
  }
  const isSilent = (chunk: UIMessageChunk) =>
    Object(chunk).transient === true ||
    (['start-step', 'finish-step', 'finish', 'abort'].includes(chunk.type) &&
      Object(chunk).messageMetadata == null);
  return result.slice(0, result.findLastIndex((chunk) => !isSilent(chunk)) + 1);
}

/** Lets the SDK put chunks into a message. Unlike `readUIMessageStream`, this way copies it once, not for each chunk. */
async function applyChunks(message: UIMessage, chunks: readonly UIMessageChunk[]): Promise<UIMessage> {
  let result = message;
  const stream = createUIMessageStream({
    originalMessages: [message],
    execute({ writer }) {
      for (const chunk of condensed(chunks)) writer.write(chunk);
    },
    onFinish({ responseMessage }) {
      result = responseMessage;
    },
  });
  // `run.send` stores no such chunks. If another publisher has, they cost their own answer, and not the whole chat.
  await stream.pipeTo(new WritableStream()).catch(console.error);
  return result;
}

async function answerOf(turn: ChatTurn, earlier: UIMessage | undefined): Promise<UIMessage> {
  const known = answers.get(turn);
  if (known && known.earlier === earlier) return known.answer;
  let answer = earlier ?? { id: answerIdOf(turn), role: 'assistant', parts: [] };
  for (const stage of turn.stages.keys()) {
    answer = withOutputs(answer, inputOf(turn, stage).outputs ?? []);
    answer = withApprovals(await applyChunks(answer, chunksOf(turn, stage)), turn.approvals);
  }
  if (['failed', 'stopped', 'cut-off'].includes(statusOf(turn))) answer = withToolsEnded(answer);
  answers.set(turn, { earlier, answer });
  return answer;
}

/** Without `withTurn`, only the run's `request` says what was asked. */
function questionsOf(turn: ChatTurn): UIMessage[] {
  const { runId, request, stages } = turn;
  if (stages[0]?.id !== null) return (inputOf(turn, 0).messages ?? []) as UIMessage[];
  return request ? [{ id: `${runId}-request`, role: 'user', parts: [{ type: 'text', text: request }] }] : [];
}

export async function transcriptOf(all: readonly ChatTurn[]): Promise<Transcript> {
  const shown = new Map<string, UIMessage>();
  const turns = new Map<string, ChatTurn>();
  for (const turn of all) {
    const { removes = [], continues } = inputOf(turn, 0);
    for (const id of removes) {
      shown.delete(id);
      turns.set(id, turn);
    }
    const answer = await answerOf(turn, continues === undefined ? undefined : shown.get(continues));
    for (const message of [...questionsOf(turn), ...(answer.parts.length > 0 ? [answer] : [])]) {
      shown.set(message.id, message);
      turns.set(message.id, turn);
    }
  }
  return { messages: withEarlierToolsEnded([...shown.values()]), turns };
}

/**
 * A conversation's messages as they are now, for a backend or a first render. With a token that reads everything,
 * give the `labels` of its owner, so that a thread id from a browser cannot fetch another user's.
 */
export async function loadMessages<Message extends UIMessage = UIMessage>(
  client: Client,
  threadId: string,
  { labels }: Pick<ChatOptions, 'labels'> = {},
): Promise<Message[]> {
  const log = await loadChat(client, threadId, { protocol: AI_SDK, labels });
  const { messages } = await transcriptOf(log.turns);
  // When it resumes a message that has such a part, version 6 adds the replay to it, and so doubles it.
  const isWhole = (part: object) => (part as ToolPart).state !== 'input-streaming';
  return messages.map((message) => ({ ...message, parts: message.parts.filter(isWhole) })) as Message[];
}
