import {
  type ChatTransport,
  DefaultChatTransport,
  type HttpChatTransportInitOptions,
  type UIMessage,
  type UIMessageChunk,
} from 'ai';
import type { Client } from '../client/client.js';
import { ClientError } from '../client/errors.js';
import type { TurnRequest } from '../client/turns/ai-sdk-turn.js';
import type { ChatTurn } from '../client/turns/chat-log.js';
import { REFUSALS } from '../client/turns/claim-turn.js';
import { LiveChat, type StoredChat } from './live-chat.js';
import { newOutputs, toolPartsOf, withEarlierToolsEnded } from './tool-parts.js';
import { ARRIVAL_MS, turnStream } from './turn-stream.js';

export interface TransportOptions<Message extends UIMessage = UIMessage>
  extends Omit<HttpChatTransportInitOptions<Message>, 'prepareReconnectToStreamRequest'> {
  /** A client with the user's scoped token. Stop and approvals need `canControl`. */
  client: Client;
}

export type SendOptions<Message extends UIMessage> = Parameters<ChatTransport<Message>['sendMessages']>[0];

/** How far a page has come in its chat. */
export interface Shown {
  lastTurnId: string | null;
  /** The messages that it was given to show. Those that it then leaves out of a request leave the chat. */
  messageIds: readonly string[];
}

/** The statuses by which a route or a proxy refuses what a request holds, so that no retry can succeed. */
const BAD_CONTENT = [400, 413, 415, 422];

export const ANSWERED_OTHERWISE = 'This request has already been answered otherwise.';

function requestFor(
  { messages: stored }: StoredChat,
  shown: Shown,
  messages: readonly UIMessage[],
): TurnRequest {
  const last = messages.at(-1);
  const after = shown.lastTurnId;
  if (last?.role === 'assistant') {
    if (stored.at(-1)?.id !== last.id) throw new ClientError('CONFLICT', REFUSALS.STALE);
    return { after, adds: [], removes: [], outputs: newOutputs(stored.at(-1), last) };
  }
  const storedIds = stored.map(({ id }) => id);
  // Messages whose own requests failed come just before the new one.
  const known = messages.findLastIndex(
    ({ id, role }) => role !== 'user' || (id !== last?.id && storedIds.includes(id)),
  );
  // A last message that is stored already is being edited or answered again, which replaces all that followed it.
  const at = storedIds.indexOf(last?.id as string);
  const sent = new Set(messages.map(({ id }) => id));
  const dropped = [
    ...(at < 0 ? [] : storedIds.slice(at + 1)),
    ...shown.messageIds.filter((id) => !sent.has(id)),
  ];
  const adds = messages.slice(known + 1).map(({ id }) => id);
  return { after, adds, removes: [...new Set(dropped)], outputs: [] };
}

async function runIdIn(response: Response): Promise<string> {
  const isJson = response.headers.get('content-type')?.includes('json');
  const runId = isJson ? (await response.json())?.runId : await response.body?.cancel();
  if (typeof runId === 'string') return runId;
  throw new ClientError('BAD_RESPONSE', 'The chat route must answer with { runId }, as withTurn does.');
}

/**
 * A transport for the AI SDK's chat, in any front-end framework. It posts each message to your route as the SDK's own
 * does, and reads the answer from Eventail, through any outage. The chat's id is the thread's.
 */
export class EventailChatTransport<Message extends UIMessage = UIMessage> implements ChatTransport<Message> {
  /** Tells the SDK that a resumed stream begins at the start of its message. */
  readonly resumeStreamIsReplay = true;
  /** For each chat with a turn that was asked for and does not show yet: its run's id, once it shows. */
  readonly #arriving = new Map<string, Promise<string | undefined>>();
  /** The ids of messages that the route will not take. Sent along with later ones, they would have those refused too. */
  readonly #refused = new Set<string>();

  constructor(protected options: TransportOptions<Message>) {}

  async sendMessages(request: SendOptions<Message>): Promise<ReadableStream<UIMessageChunk>> {
    const { chatId } = request;
    const live = this.liveChat(chatId);
    const release = live.subscribe(() => {});
    try {
      const loading = live.until((stored) => stored, request.abortSignal);
      const starting = loading.then((stored) => this.#startTurn(stored, request));
      this.#awaitArrival(live, starting);
      const runId = await starting;
      return turnStream(live, runId, (await loading).runs.get(runId)?.stages.length ?? 0);
    } finally {
      release();
    }
  }

  /** The running turn from its start, or null if there is none. */
  async reconnectToStream({ chatId }: { chatId: string }): Promise<ReadableStream<UIMessageChunk> | null> {
    const live = this.liveChat(chatId);
    const { lastTurn } = await live.until((stored) => stored);
    return lastTurn?.status === 'running' ? turnStream(live, lastTurn.runId, 0) : null;
  }

  /** Stops the chat's turn, wherever it runs. The SDK's own `stop` only stops listening, as it also does on unmount. */
  async stop(chatId: string): Promise<void> {
    const runId = await this.runningId(chatId);
    if (runId) await this.options.client.cancelRun(runId);
  }

  protected liveChat(chatId: string): LiveChat {
    return new LiveChat(this.options.client, chatId);
  }

  /** A page that does not follow its chat takes nothing out of it by leaving messages out. */
  protected shown({ lastTurnId }: StoredChat): Shown {
    return { lastTurnId, messageIds: [] };
  }

  /** The run of the turn that is under way or waiting, once Eventail has it. */
  protected async runningId(chatId: string): Promise<string | undefined> {
    const named = await this.#arriving.get(chatId);
    if (named) return named;
    const { lastTurn } = await this.liveChat(chatId).until((stored) => stored);
    return lastTurn?.status === 'running' || lastTurn?.status === 'paused' ? lastTurn.runId : undefined;
  }

  #awaitArrival(live: LiveChat, starting: Promise<string>): void {
    const arriving: Promise<string | undefined> = starting
      .then((runId) => live.until(({ runs }) => runs.get(runId)?.runId, AbortSignal.timeout(ARRIVAL_MS)))
      // The request or its stream reports what went wrong.
      .catch(() => undefined)
      .finally(() => this.#arriving.get(live.threadId) === arriving && this.#arriving.delete(live.threadId));
    this.#arriving.set(live.threadId, arriving);
  }

  async #startTurn(stored: StoredChat, request: SendOptions<Message>): Promise<string> {
    if (stored.lastTurn?.status === 'running') throw new ClientError('CONFLICT', REFUSALS.RUNNING);
    const last = request.messages.at(-1);
    // It may have been edited since.
    if (last) this.#refused.delete(last.id);
    const messages = request.messages.filter(({ id }) => !this.#refused.has(id));
    const turn = requestFor(stored, this.shown(stored), messages);
    if (stored.lastTurn) await this.#storeAnswers(stored.lastTurn, last);
    return this.#post({ ...request, messages: withEarlierToolsEnded(messages) }, turn);
  }

  /** The first answer to an approval counts, on whichever device it was given. */
  async #storeAnswers({ runId, approvals }: ChatTurn, message: UIMessage | undefined): Promise<void> {
    for (const { state, approval } of toolPartsOf(message)) {
      const asked = state === 'approval-responded' && approvals.find(({ id }) => id === approval.id);
      if (!asked) continue;
      const answer = { granted: approval.approved, comment: approval.reason };
      const { granted } =
        asked.granted === null ? await this.options.client.answerApproval(runId, asked.id, answer) : asked;
      if (granted !== approval.approved) throw new ClientError('CONFLICT', ANSWERED_OTHERWISE);
    }
  }

  /** The SDK's own transport makes the request, so that all its options and errors are as they were. */
  async #post(request: SendOptions<Message>, turn: TurnRequest): Promise<string> {
    const send = this.options.fetch ?? globalThis.fetch;
    let runId = '';
    const fetch: typeof send = async (url, init) => {
      const body = JSON.stringify({ ...JSON.parse(init?.body as string), id: request.chatId, turn });
      const response = await send(url, { ...init, body });
      if (response.status === 409) throw new ClientError('CONFLICT', await response.text());
      if (BAD_CONTENT.includes(response.status)) for (const id of turn.adds) this.#refused.add(id);
      if (!response.ok) return response;
      runId = await runIdIn(response);
      return new Response('\n');
    };
    await new DefaultChatTransport({ ...this.options, fetch }).sendMessages(request);
    return runId;
  }
}
