import type { Chunk } from '../../events/chat.js';
import { ChunkWriter } from '../core/chunk-writer.js';
import type { DeclaredRun } from '../core/declared-run.js';
import type { RunHandle } from '../core/run-handle.js';
import { report } from '../core/safely.js';
import { shared } from '../core/shared.js';
import { currentScope } from '../core/span.js';
import type { WithRun } from '../core/with-run.js';
import { ChunkCheck, UI_PROTOCOL, type UiSdk } from './ui-chunks.js';

/** How long a stream has to close by itself after a stop. */
const CLOSING_MS = 250;

/** The module of the latest `instrument`. */
export const instrumented = shared('ai-sdk-module', (): { sdk?: UiSdk } => ({}));

export interface ChatRunHandle extends RunHandle {
  /**
   * Stores a stream of UI message chunks for the run's user, and keeps the run open until it ends. If the stream breaks,
   * or has a chunk that the SDK could not read, the run fails and the promise rejects. It need not be awaited.
   */
  send(stream: ReadableStream<{ type: string }>): Promise<void>;
}

/** Stores what one run sends, in one or more streams. */
class Outlet {
  readonly #writer: ChunkWriter;
  readonly #check: ChunkCheck;

  constructor(
    private readonly run: DeclaredRun,
    sdk: UiSdk,
    goesOn: boolean,
  ) {
    this.#writer = new ChunkWriter(UI_PROTOCOL, (event) => run.publish(event));
    this.#check = new ChunkCheck(sdk, goesOn);
  }

  async pour(stream: ReadableStream): Promise<void> {
    const reader = stream.getReader();
    const cancel = (reason: unknown) => void reader.cancel(reason).catch(() => {});
    const stop = new AbortController();
    stop.signal.onabort = () => setTimeout(cancel, CLOSING_MS, stop.signal.reason).unref?.();
    const unfollow = this.run.control.follow(stop);
    try {
      for (let step = await reader.read(); !step.done; step = await reader.read())
        this.#store(await this.#check.accept(step.value));
    } catch (error) {
      cancel(error);
      throw error;
    } finally {
      unfollow();
      this.#writer.flush();
    }
  }

  #store(chunk: Chunk): void {
    // The SDK tells the adapter of an approval only when its step ends, and a page must be able to answer what it shows.
    if (chunk.type === 'tool-approval-request' && !chunk.isAutomatic) {
      const { toolName, input } = Object(this.#check.calls.get(chunk.toolCallId));
      const request = {
        id: String(chunk.approvalId),
        callId: String(chunk.toolCallId),
        toolName,
        arguments: input,
      };
      this.run.control.requestApproval(request, (event) => this.run.publish(event));
    }
    this.#writer.write(chunk);
  }
}

const outlets = shared('ai-sdk-outlets', () => new WeakMap<DeclaredRun, Outlet>());

async function send(run: DeclaredRun | undefined, stream: ReadableStream, goesOn: boolean): Promise<void> {
  const release = run?.holdForCaller();
  try {
    const { sdk } = instrumented;
    if (!sdk?.uiMessageChunkSchema) throw new Error('run.send needs a call of instrument(ai) before it.');
    if (!run?.isBusy) throw new Error('run.send needs a withRun that has not ended.');
    if (typeof stream?.getReader !== 'function')
      throw new TypeError('run.send takes a ReadableStream, such as result.toUIMessageStream().');
    const outlet = outlets.get(run) ?? new Outlet(run, sdk, goesOn);
    outlets.set(run, outlet);
    run.noteReply();
    await outlet.pour(stream);
  } catch (error) {
    run?.threw(error);
    if (!run?.control.signal.aborted) report(`an answer was not sent to its end. ${error}`);
    throw error;
  } finally {
    await release?.();
  }
}

/** To be called inside the run. `goesOn` says that the run adds to a message that began earlier. */
export function withSend(handle: RunHandle, goesOn: boolean): ChatRunHandle {
  const { declared } = currentScope();
  return {
    ...handle,
    send(stream) {
      const sent = send(declared, stream, goesOn);
      // It has been reported, so it must not end the process of an app that does not wait for it.
      sent.catch(() => {});
      return sent;
    },
  };
}

/** The same `withRun`, whose handle can also `send`. */
export function withSending(withRun: WithRun): WithRun<ChatRunHandle> {
  return ((options: { resume?: string }, work: (runId: string, run: ChatRunHandle) => unknown) =>
    withRun(options as object, (runId, run) =>
      work(runId, withSend(run, options.resume != null)),
    )) as WithRun<ChatRunHandle>;
}
