// The SDK's chat streams only what its own requests bring. This keeps it equal to the stored chat at all other times,
// so that a reload, another device and an idle tab need no path of their own.
import {
  type AbstractChat,
  type ChatInit,
  type ChatStatus,
  getToolName,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  type UIMessage,
} from 'ai';
import { ClientError, isolate } from '../client/errors.js';
import type { ConnectionState } from '../client/subscriptions.js';
import type { ChatTurn } from '../client/turns/chat-log.js';
import { REFUSALS } from '../client/turns/claim-turn.js';
import { share } from '../client/views/share.js';
import { errorOf, mayGoOn, statusOf } from './chunks.js';
import { LiveChat, type StoredChat } from './live-chat.js';
import { newOutputs, toolPartsOf, withOutputs } from './tool-parts.js';
import {
  ANSWERED_OTHERWISE,
  EventailChatTransport,
  type SendOptions,
  type Shown,
  type TransportOptions,
} from './transport.js';

export interface SyncedChatOptions<Message extends UIMessage>
  extends TransportOptions<Message>,
    Omit<ChatInit<Message>, 'id' | 'transport'> {
  /** The conversation. It need not exist yet. */
  threadId: string;
}

/** How the turn of a message stands. */
export type TurnInfo = Pick<ChatTurn, 'runId' | 'status' | 'approvals' | 'steering' | 'scores'>;

/** What is known beside the state of the SDK's chat. */
export interface SyncState {
  readonly loading: boolean;
  readonly connection: ConnectionState;
  /** That of the last turn, whichever device began it. A refusal leaves it as it is, since pages lock their input by it. */
  readonly status: ChatStatus;
  readonly error: Error | undefined;
  /** By the ids of their messages. */
  readonly turns: Readonly<Record<string, TurnInfo>>;
}

type Chat<Message extends UIMessage> = AbstractChat<Message>;

const STOPPING_MS = 3000;

export const LOADING: SyncState = {
  loading: true,
  connection: 'connecting',
  status: 'ready',
  error: undefined,
  turns: {},
};

const infos = new WeakMap<ChatTurn, TurnInfo>();

function infoOf(turn: ChatTurn): TurnInfo {
  const { runId, approvals, steering, scores } = turn;
  const info = infos.get(turn) ?? { runId, status: statusOf(turn), approvals, steering, scores };
  infos.set(turn, info);
  return info;
}

const isConflict = (error: unknown) => error instanceof ClientError && error.code === 'CONFLICT';

export class SyncedChat<
  Message extends UIMessage,
  Kind extends Chat<Message>,
> extends EventailChatTransport<Message> {
  readonly chat: Kind;
  /** The latest that the page has given. */
  declare options: SyncedChatOptions<Message>;
  readonly #live: LiveChat;
  readonly #listeners = new Set<() => void>();
  #state = LOADING;
  /** Whether the SDK is reading a message's files, when it does not yet count as busy. */
  #isPreparing = false;
  /** What the SDK's chat was last made equal to. */
  #synced: StoredChat | undefined;
  #shown: Shown = { lastTurnId: null, messageIds: [] };
  /** The first messages that the page gave, as long as the stored chat says nothing of them. */
  #earlier: Message[];
  /** The error of something that this page asked for, other than a request of the SDK. */
  #refusal: Error | undefined;
  /** The last turn at the time of the SDK's error. */
  #erredAt: string | null | undefined;
  /** The last turn's error, and whether the page has cleared it. */
  #failure: { turnId: string | null; error: Error; isCleared: boolean } | undefined;
  /** The last turn that this page has tried to go on with. */
  #continued: string | null = null;
  #continueOptions: Parameters<Chat<Message>['sendMessage']>[1];
  /** The run that the page opened onto. Its sender may be gone, so this page runs its browser tools. */
  #adopted: { runId: string | undefined; calls: Set<string> } | undefined;

  constructor(options: SyncedChatOptions<Message>, createChat: (init: ChatInit<Message>) => Kind) {
    super(options);
    this.#live = new LiveChat(options.client, options.threadId);
    this.#earlier = options.messages ?? [];
    this.chat = createChat({
      ...options,
      id: options.threadId,
      transport: this,
      onToolCall: (call) => this.#callTool(call),
      onData: (part) => this.options.onData?.(part),
      onError: (error) => {
        this.#erredAt = this.#live.stored?.lastTurnId;
        this.options.onError?.(error);
      },
      onFinish: (end) => {
        this.#update();
        this.options.onFinish?.(end);
      },
      sendAutomaticallyWhen: (state) => this.#sendsAutomatically(state.messages),
    });
  }

  getSnapshot = (): SyncState => this.#state;

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    const unsubscribe = this.#live.subscribe(() => this.#update());
    return () => {
      this.#listeners.delete(listener);
      unsubscribe();
    };
  };

  sendMessage: Chat<Message>['sendMessage'] = (message, options) => {
    const queues = Object(this.options).experimental_queue && this.#isBusy;
    if (queues) return this.chat.sendMessage(message, options);
    // Without a message it only asks a turn to go on, which one that runs is doing.
    if (!message && this.#isRunning) return Promise.resolve();
    return this.#whenFree(() => this.chat.sendMessage(message, options));
  };

  regenerate: Chat<Message>['regenerate'] = (options) => this.#whenFree(() => this.chat.regenerate(options));

  stopTurn = (): Promise<void> =>
    this.#attempt(async () => {
      await this.stop(this.options.threadId);
      // The SDK's own stop also holds back its queue and its automatic requests.
      await this.chat.stop();
      // So that a message can follow at once. An agent that has died takes longer, and the page says so when it knows.
      const isOver = ({ lastTurn }: StoredChat) => lastTurn?.status !== 'running' || undefined;
      await this.#live.until(isOver, AbortSignal.timeout(STOPPING_MS)).catch(() => {});
    });

  steer = (text: string): Promise<void> =>
    this.#attempt(async () => {
      const runId = await this.runningId(this.options.threadId);
      if (!runId) throw new ClientError('CONFLICT', 'No turn is running.');
      await this.options.client.steerRun(runId, text, { messageId: this.chat.generateId() });
    });

  addToolApprovalResponse: Chat<Message>['addToolApprovalResponse'] = ({ id, approved, reason, options }) =>
    this.#attempt(async () => {
      const { runs } = await this.#live.until((stored) => stored);
      const turn = [...runs.values()].findLast(({ approvals }) => approvals.some((each) => each.id === id));
      if (!turn) throw new ClientError('BAD_USER_INPUT', `No approval has the id ${JSON.stringify(id)}.`);
      this.#continueOptions = options;
      const first = await this.options.client.answerApproval(turn.runId, id, {
        granted: approved,
        comment: reason,
      });
      const answer = { approved: first.granted === true, reason: first.comment ?? undefined };
      await this.chat.addToolApprovalResponse({ id, ...answer, options });
      if (answer.approved !== approved) throw new ClientError('CONFLICT', ANSWERED_OTHERWISE);
    });

  clearError = (): void => {
    this.chat.clearError();
    this.#refusal = undefined;
    if (this.#failure) this.#failure.isCleared = true;
    this.#publish();
  };

  /** There is nothing to resume, unless following has ended with an error. */
  resumeStream = async (): Promise<void> => {
    this.#live.start();
    this.#publish();
  };

  override async sendMessages(request: SendOptions<Message>) {
    this.#isPreparing = false;
    const goesOn = request.messages.at(-1)?.role === 'assistant';
    if (goesOn) this.#continued = this.#shown.lastTurnId;
    try {
      return await super.sendMessages(request);
    } catch (error) {
      // Another device has gone on with the turn, which is what this one wanted. The SDK is quiet about an abort.
      throw goesOn && isConflict(error)
        ? new DOMException('Another device went first.', 'AbortError')
        : error;
    }
  }

  protected override liveChat(): LiveChat {
    return this.#live;
  }

  protected override shown(): Shown {
    return this.#shown;
  }

  get #isBusy(): boolean {
    return this.chat.status === 'submitted' || this.chat.status === 'streaming';
  }

  get #isRunning(): boolean {
    return this.#isPreparing || this.#isBusy || this.#live.stored?.lastTurn?.status === 'running';
  }

  /** As with the SDK's own functions, what goes wrong becomes the chat's `error`. */
  async #attempt(work: () => Promise<void>): Promise<void> {
    this.#refusal = undefined;
    try {
      await work();
    } catch (error) {
      this.#refusal = error as Error;
      this.options.onError?.(this.#refusal);
    }
    this.#publish();
  }

  /** A second request would spoil the SDK's first, and one before the chat has loaded would lack its history. */
  #whenFree(request: () => Promise<void>): Promise<void> {
    return this.#attempt(async () => {
      if (!this.#synced) {
        await this.#live.until((stored) => stored);
        this.#update();
      }
      if (this.#isRunning) throw new ClientError('CONFLICT', REFUSALS.RUNNING);
      this.clearError();
      this.#isPreparing = true;
      await request().finally(() => {
        this.#isPreparing = false;
      });
    });
  }

  #sendsAutomatically(messages: Message[]): boolean | PromiseLike<boolean> {
    const { sendAutomaticallyWhen = lastAssistantMessageIsCompleteWithApprovalResponses } = this.options;
    // A turn that was stopped has tools that look answered.
    const turn = this.#live.stored?.lastTurn;
    return mayGoOn(turn) && sendAutomaticallyWhen({ messages });
  }

  #callTool(call: Parameters<NonNullable<ChatInit<Message>['onToolCall']>>[0]): void | PromiseLike<void> {
    this.#adopted?.calls.add(call.toolCall.toolCallId);
    return this.options.onToolCall?.(call);
  }

  #update(): void {
    const { stored } = this.#live;
    if (stored && stored !== this.#synced && !this.#isBusy) this.#sync(stored);
    this.#publish();
  }

  #sync(stored: StoredChat): void {
    const { chat } = this;
    const before = this.#synced;
    this.#synced = stored;
    this.#adopted ??= { runId: stored.lastTurn?.runId, calls: new Set() };
    if (stored.messages !== before?.messages) {
      this.#earlier = this.#earlier.filter(({ id }) => !stored.turns.has(id));
      const messages = [...this.#earlier, ...stored.messages];
      // The outputs of this page's tools are stored only with its next request.
      const last = messages.pop();
      const own = chat.messages.find(({ id }) => id === last?.id);
      if (last) messages.push(withOutputs(last, newOutputs(last, own)));
      chat.messages = share(chat.messages, messages as Message[]);
    }
    this.#shown = {
      lastTurnId: stored.lastTurnId,
      messageIds: [...this.#earlier, ...stored.messages].map(({ id }) => id),
    };
    const hasRecovered = before?.lastTurn?.status === 'cut-off' && stored.lastTurn?.status !== 'cut-off';
    // A refusal stays, since another turn is just what it is about.
    if ((hasRecovered || stored.lastTurnId !== this.#erredAt) && !isConflict(chat.error)) chat.clearError();
    // Later than the SDK's own automatic request, if it makes one.
    if (mayGoOn(stored.lastTurn)) setTimeout(() => void this.#goOn(stored));
  }

  /** Goes on with a waiting turn whose sender may not: it was answered elsewhere, or the page has been reloaded. */
  async #goOn(stored: StoredChat): Promise<void> {
    const { chat } = this;
    const isDue = () => this.#listeners.size > 0 && stored === this.#synced && !this.#isBusy;
    if (!isDue()) return;
    const parts = toolPartsOf(chat.lastMessage);
    const adopted = this.#adopted?.runId === stored.lastTurn?.runId ? this.#adopted : undefined;
    for (const part of adopted ? parts : []) {
      const { state, providerExecuted, toolCallId, input } = part;
      if (state !== 'input-available' || providerExecuted || adopted?.calls.has(toolCallId)) continue;
      const toolCall = {
        toolCallId,
        toolName: getToolName(part),
        input,
        dynamic: part.type === 'dynamic-tool',
      };
      await this.#callTool({ toolCall } as never);
    }
    const isAnswered = parts.some(({ state }) => state === 'approval-responded');
    if (!isAnswered || !(await this.#sendsAutomatically(chat.messages))) return;
    if (isDue() && this.#continued !== stored.lastTurnId)
      await chat.sendMessage(undefined, this.#continueOptions);
  }

  #failureOf({ lastTurn, lastTurnId: turnId }: StoredChat): Error | undefined {
    const message = lastTurn && errorOf(lastTurn);
    if (!message) this.#failure = undefined;
    else if (this.#failure?.turnId !== turnId || this.#failure.error.message !== message)
      this.#failure = { turnId, error: new Error(message), isCleared: false };
    return this.#failure?.isCleared ? undefined : this.#failure?.error;
  }

  #publish(): void {
    const { stored, connection, error } = this.#live;
    const last = stored?.lastTurn;
    const hasSpoken = stored?.messages.at(-1)?.role === 'assistant';
    const failure = error ?? (stored && this.#failureOf(stored));
    const running = hasSpoken ? 'streaming' : 'submitted';
    const idle = failure ? 'error' : 'ready';
    const state = share(this.#state, {
      loading: !stored && !error,
      connection,
      status: last?.status === 'running' ? running : idle,
      error: this.#refusal ?? failure,
      turns: Object.fromEntries([...(stored?.turns ?? [])].map(([id, turn]) => [id, infoOf(turn)])),
    } satisfies SyncState);
    if (state === this.#state) return;
    this.#state = state;
    for (const listener of [...this.#listeners]) isolate(listener);
  }
}
