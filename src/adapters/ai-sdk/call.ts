import { CallSignal } from '../core/call-signal.js';
import { modelDetails } from '../core/model-details.js';
import type { Details } from '../core/outcome.js';
import { outcomeOf } from '../core/outcome.js';
import { ReaderWatch } from '../core/reader-watch.js';
import { safely } from '../core/safely.js';
import type { Span } from '../core/span.js';
import {
  type Answer,
  checkOutput,
  messagesOf,
  type Output,
  type Part,
  type Prompt,
  responseOf,
} from './shapes.js';
import { StreamedAnswer } from './streamed-answer.js';
import { ToolCalls } from './tool-calls.js';
import type { TransformedText } from './transformed-text.js';

/** It also has the call's settings, such as `temperature`. */
export interface ModelRequest extends Prompt {
  provider?: string | undefined;
  modelId?: string | undefined;
  tools?: unknown;
}

/** One call of `generateText`, `streamText` or the like: an agent, with its model calls and tools. */
export class Call {
  readonly tools: ToolCalls;
  /** The latest model call's answer, which is the agent's if no other follows. */
  #answer: Answer | undefined;
  /** What ended the latest model call, if its stream reported an error. */
  #streamError: { error: unknown } | undefined;
  /** The approvals that were asked for, and neither given nor refused. */
  readonly #approvals = new Set<string | undefined>();
  readonly #reader: ReaderWatch;
  #streams = false;
  /** How many answers, or parts of one, are awaited from the model. */
  #modelWaits = 0;
  /** Set if the caller transforms the stream. */
  transformed: TransformedText | undefined;
  /** Told when a model's stream has broken off. */
  onStreamBreak: ((error: unknown) => unknown) | undefined;

  constructor(
    readonly agent: Span,
    private readonly signal?: AbortSignal,
  ) {
    this.tools = new ToolCalls(agent);
    this.#reader = new ReaderWatch(agent, () => this.#modelWaits > 0 || this.tools.isSdkRunningOne);
  }

  /** Notes that a part has reached the call's reader. `finishReason` is given if the part ends a step. */
  progress(finishReason?: unknown): void {
    if (this.#streams) this.#reader.progress(finishReason === 'tool-calls');
  }

  startModel(request: ModelRequest): Span {
    this.#streamError = undefined;
    this.tools.nextStep();
    const details = {
      // The SDK names a provider together with its API, as in "openai.chat".
      provider: request.provider?.split('.')[0],
      messages: messagesOf(request),
      ...modelDetails(request, request.tools),
    };
    return this.agent.child({ kind: 'model', name: request.modelId, details });
  }

  /** Ends a model call that was not streamed. */
  endModel(model: Span, answer: Answer): void {
    this.#endModel(model, answer);
    for (const part of answer.content) this.tools.read(part);
  }

  /** Takes the parts of a step, as the SDK gives them to its caller. */
  readStep(content: Part[] = []): void {
    for (const part of content) {
      this.tools.explain(part);
      if (part.type === 'tool-approval-request') this.#requestApproval(part);
      else if (part.type === 'tool-approval-response') this.#approvals.delete(part.approvalId);
    }
  }

  /** Records a provider's `doGenerate` or `doStream`, and resolves to what that does. */
  async model<Result>(request: ModelRequest, execute: () => PromiseLike<Result>): Promise<Result> {
    const model = safely(() => this.startModel(request));
    if (!model) return execute();
    const check = model.run.beforeModelCall();
    if (check) await check;
    try {
      const result = await this.#fromModel(execute());
      const { stream } = result as { stream?: ReadableStream<Part> };
      if (stream) return { ...result, stream: this.watch(model, stream) };
      if ('embeddings' in Object(result)) model.end({ input_tokens: Object(result).usage?.tokens });
      else safely(() => this.endModel(model, result as Answer));
      return result;
    } catch (error) {
      model.fail(error, this.signal);
      throw error;
    }
  }

  /** `output` is given where the SDK will parse the answer only after the call has ended. */
  finish(output?: Output): Promise<unknown> | undefined {
    if (this.#streamError) return this.fail(this.#streamError.error);
    if (output && output.name !== 'text' && this.#answer)
      return checkOutput(output, this.#answer).then(
        () => this.finish(),
        (error) => this.fail(error),
      );
    this.tools.finish();
    const answer = this.#answer && (this.transformed?.applyTo(this.#answer) ?? this.#answer);
    return this.agent.end({
      messages: answer && responseOf(answer).messages,
      ...(this.#approvals.size > 0 && { outcome: 'paused' }),
    });
  }

  fail(error: unknown): Promise<unknown> | undefined {
    return this.agent.fail(error, this.signal);
  }

  /** Passes a model's stream on unchanged, and reads no further ahead than its consumer does. */
  watch(model: Span, stream: ReadableStream<Part>): ReadableStream<Part> {
    const reader = stream.getReader();
    this.#streams = true;
    this.progress();
    this.transformed?.addModel(model);
    const answer = new StreamedAnswer();
    const end = () => {
      if (model.ended) return;
      if (this.#streamError) this.tools.discard();
      this.#endModel(model, answer, this.#streamError && outcomeOf(this.#streamError.error, this.signal));
    };
    const read = (part: Part) => {
      const kind = answer.add(part);
      if (kind === 'text' && this.transformed) return;
      if (kind) model.stream(kind, part.delta);
      else if (part.type === 'error') this.#streamError = { error: part.error };
      else if (part.type === 'finish') end();
      else this.tools.read(part);
    };
    // A provider may have a `fetch` of its own, which no signal has reached. Cancelling its stream ends its request.
    const { signal: stop } = new CallSignal().follow(model);
    const giveUp = () => void reader.cancel(stop.reason).catch(() => {});
    if (stop.aborted) giveUp();
    else stop.addEventListener('abort', giveUp);
    const next = () => reader.read().finally(() => stop.throwIfAborted());
    const pull = async (controller: ReadableStreamDefaultController<Part>) => {
      const { done, value } = await this.#fromModel(next()).catch(async (error) => {
        this.tools.discard();
        model.fail(error, this.signal);
        await this.onStreamBreak?.(error);
        throw error;
      });
      if (!done) {
        this.progress();
        safely(() => read(value));
        return controller.enqueue(value);
      }
      safely(end);
      controller.close();
    };
    const cancel = (reason: unknown) => {
      if (!model.ended) this.tools.discard();
      model.end({ outcome: 'cancelled' });
      return reader.cancel(reason);
    };
    return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
  }

  #requestApproval({ approvalId: id, toolCall, isAutomatic }: Part): void {
    this.#approvals.add(id);
    if (!id || isAutomatic) return;
    const { toolName, toolCallId: callId, input } = toolCall ?? {};
    this.agent.requestApproval({ id, toolName, callId, arguments: input });
  }

  #endModel(model: Span, answer: Answer, outcome?: Details): void {
    this.#answer = answer;
    model.end({ ...responseOf(answer), ...outcome, ...(this.transformed && { internal: true }) });
  }

  async #fromModel<Value>(awaited: PromiseLike<Value>): Promise<Value> {
    this.#modelWaits++;
    try {
      return await awaited;
    } finally {
      this.#modelWaits--;
    }
  }
}
