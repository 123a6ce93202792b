import { Observable, ReplaySubject } from 'rxjs';
import { v7 as uuidv7 } from 'uuid';
import type { DeclaredRun } from '../adapters/core/declared-run.js';
import { type AdapterOptions, Recorder } from '../adapters/core/recorder.js';
import { currentScope } from '../adapters/core/span.js';
import { type WithRun, withRunFor } from '../adapters/core/with-run.js';
import { type Client, createClient } from '../client/client.js';
import type { ChatTurn } from '../client/turns/chat-log.js';
import { claimTurn } from '../client/turns/claim-turn.js';
import { followChat, loadChat } from '../client/turns/follow-chat.js';
import type { JsonValue } from '../core/json.js';
import { lastExchange, messagesOf } from '../ingest/ag-ui/messages.js';
import { recordRun } from './record-run.js';
import { Replay } from './replay.js';
import type { AgUiEvent, RunRequest, ThreadRequest } from './shapes.js';
import { AG_UI, inputOf, newMessages, type StageInput, turnsOf } from './stored-thread.js';

export type RunnerOptions = Omit<AdapterOptions, 'threadId'>;

const CHAT = { protocol: AG_UI.name };

/** The runtime knows these two errors by their codes, and tells the front end of them. */
const alreadyRunning = () =>
  Object.assign(new Error('Thread already running'), { code: 'THREAD_ALREADY_RUNNING' });
const accessDenied = () => Object.assign(new Error('Thread access denied'), { code: 'THREAD_ACCESS_DENIED' });

/**
 * CopilotKit's `AgentRunner`, with its threads in Eventail. They outlive the runtime, and any of its processes can
 * replay, join or stop a run.
 */
export class EventailAgentRunner {
  readonly #recorder: Recorder;
  readonly #withRun: WithRun;
  readonly #client: Client;

  constructor(options: RunnerOptions = {}) {
    const name = `copilotkit ${uuidv7()}`;
    this.#recorder = new Recorder(options, name);
    this.#withRun = withRunFor(name);
    const { endpoint } = this.#recorder;
    this.#client = createClient({ url: endpoint, token: options.token ?? process.env.EVENTAIL_TOKEN });
  }

  /** Runs the agent to its end, whether or not anybody listens. */
  run(request: RunRequest): Observable<AgUiEvent> {
    const events = new ReplaySubject<AgUiEvent>();
    this.#run(request, (event) => events.next(event)).then(
      () => events.complete(),
      (error) => events.error(error),
    );
    return events.asObservable();
  }

  /** Gives the thread's events, and goes on until no run of it is under way. */
  connect(request: ThreadRequest): Observable<AgUiEvent> {
    return new Observable((subscriber) => {
      const replay = new Replay();
      return followChat(this.#client, request.threadId, CHAT, {
        changed(log) {
          const turns = turnsOf(log, request);
          for (const event of replay.next(turns)) subscriber.next(event);
          if (turns.at(-1)?.status !== 'running') subscriber.complete();
        },
        failed: (error) => subscriber.error(error),
      });
    });
  }

  async isRunning(request: ThreadRequest): Promise<boolean> {
    return (await this.#runningTurn(request)) !== undefined;
  }

  /** Resolves to whether there was a run to stop. `runId` is AG-UI's, and names the only run that may be stopped. */
  async stop(request: ThreadRequest & { runId?: string | undefined }): Promise<boolean> {
    const turn = await this.#runningTurn(request);
    const stage = turn?.stages.at(-1);
    if (!turn || !stage || (request.runId && request.runId !== inputOf(stage).runId)) return false;
    await this.#client.cancelRun(turn.runId);
    return true;
  }

  /** A thread belongs to the caller who began it. */
  async isThreadAccessible(threadId: string, { ownerId }: { ownerId: string }): Promise<boolean> {
    return (await this.#ownTurns({ threadId, ownerId })) !== null;
  }

  /** Null if the thread is another's. */
  async #ownTurns(request: ThreadRequest): Promise<ChatTurn[] | null> {
    const log = await loadChat(this.#client, request.threadId, CHAT);
    const turns = turnsOf(log, request);
    return turns[0]?.runId === log.turns[0]?.runId ? turns : null;
  }

  async #runningTurn(request: ThreadRequest): Promise<ChatTurn | undefined> {
    const last = (await this.#ownTurns(request))?.at(-1);
    return last?.status === 'running' ? last : undefined;
  }

  async #run(request: RunRequest, emit: (event: AgUiEvent) => void): Promise<void> {
    const { threadId, ownerId = '', input } = request;
    const turns = await this.#ownTurns(request);
    if (!turns) throw accessDenied();
    const messages = newMessages(turns, input);
    const last = turns.at(-1);
    // The answer to an interrupt, or to a tool of the front end, is a new run to AG-UI and the same turn to the user.
    const resume = last?.status === 'paused' && !messages.some(({ role }) => role === 'user');

    const id = uuidv7();
    const user = ownerId || undefined;
    const after = resume ? last.stages.at(-1)?.id : undefined;
    const { post, sender } = this.#recorder;
    const claim = await claimTurn(post, { threadId, id, user, after, resume });
    if (claim.refusal) throw alreadyRunning();

    const options = {
      resume: claim.resumeRunId ?? undefined,
      evenIfWaiting: true,
      request: lastExchange(messagesOf(input.messages as JsonValue)).question || undefined,
      threadId,
      labels: { ...(user && { user }) },
    };
    const end = await this.#withRun(options, (_, run) => {
      const stage: StageInput = { runId: input.runId, ownerId };
      run.publish({ id, type: 'ui_turn', details: { protocol: AG_UI.name, input: stage } });
      return recordRun(currentScope().declared as DeclaredRun, { ...request, messages, emit });
    });
    // A front end may answer the end at once, and the next run is refused until this one's end is stored.
    await sender.flush();
    emit(end);
  }
}
