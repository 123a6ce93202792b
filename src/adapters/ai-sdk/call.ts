import { outcomeOf } from '../core/outcome.js';
import { safely } from '../core/safely.js';
import type { Details, Span } from '../core/span.js';
import { ReaderWatch } from './reader-watch.js';
import { type Answer, awaitsApproval, messagesOf, type Part, type Prompt, responseOf } from './shapes.js';

export interface ModelRequest extends Prompt {
  provider?: string | undefined;
  modelId?: string | undefined;
}

const WHOLE_PARTS = ['tool-call', 'tool-result', 'file'];

/** One call of `generateText`, `streamText` or the like: an agent, with its model calls and tools. */
export class Call {
  /** The messages of the latest model call, which are the agent's answer if no other follows. */
  #answer: unknown;
  /** What ended the latest model call, if its stream reported an error. */
  #streamError: { error: unknown } | undefined;
  readonly #reader: ReaderWatch;
  #streams = false;
  /** How many answers, or parts of one, are awaited from the model. */
  #modelWaits = 0;
  /** Told when a model's stream has ended: of the error if it broke, else of nothing. */
  onStreamEnd: ((broken?: { error: unknown }) => unknown) | undefined;

  constructor(
    readonly agent: Span,
    private readonly signal?: AbortSignal,
  ) {
    this.#reader = new ReaderWatch(agent, () => this.#modelWaits > 0 || agent.hasOpenTool);
  }

  /** Notes that a part has reached the call's reader. `finishReason` is given if the part ends a step. */
  progress(finishReason?: unknown): void {
    if (this.#streams) this.#reader.progress(finishReason === 'tool-calls');
  }

  startModel({ provider, modelId, ...prompt }: ModelRequest): Span {
    this.#streamError = undefined;
    // The SDK names a provider together with its API, as in "openai.chat".
    const details = { provider: provider?.split('.')[0], messages: messagesOf(prompt) };
    return this.agent.child({ kind: 'model', name: modelId, details });
  }

  endModel(model: Span, answer: Answer, outcome?: Details): void {
    const response = responseOf(answer);
    this.#answer = response.messages;
    model.end({ ...response, ...outcome });
  }

  startTool(name: string, callId: string, input: unknown): Span {
    return this.agent.child({ kind: 'tool', name, details: { call_id: callId, arguments: input } });
  }

  /** Records a provider's `doGenerate` or `doStream`, and resolves to what that does. */
  async model<Result>(request: ModelRequest, execute: () => PromiseLike<Result>): Promise<Result> {
    const model = safely(() => this.startModel(request));
    if (!model) return execute();
    try {
      const result = await this.#fromModel(execute());
      const { stream } = result as { stream?: ReadableStream<Part> };
      if (stream) return { ...result, stream: this.#watch(model, stream) };
      if ('embeddings' in Object(result)) model.end({ input_tokens: Object(result).usage?.tokens });
      else safely(() => this.endModel(model, result as Answer));
      return result;
    } catch (error) {
      model.fail(error, this.signal);
      throw error;
    }
  }

  /** `content` is that of the last step. */
  finish(content?: Part[]): Promise<unknown> | undefined {
    if (this.#streamError) return this.fail(this.#streamError.error);
    return this.agent.end({ messages: this.#answer, ...(awaitsApproval(content) && { outcome: 'paused' }) });
  }

  fail(error: unknown): Promise<unknown> | undefined {
    return this.agent.fail(error, this.signal);
  }

  async #fromModel<Value>(awaited: PromiseLike<Value>): Promise<Value> {
    this.#modelWaits++;
    try {
      return await awaited;
    } finally {
      this.#modelWaits--;
    }
  }

  /** Passes a model's stream on unchanged, and reads no further ahead than its consumer does. */
  #watch(model: Span, stream: ReadableStream<Part>): ReadableStream<Part> {
    const reader = stream.getReader();
    this.#streams = true;
    this.progress();
    const answer: Answer = { content: [] };
    const end = () => {
      const failure = this.#streamError && outcomeOf(this.#streamError.error, this.signal);
      if (!model.ended) this.endModel(model, answer, failure);
    };
    const read = (part: Part) => {
      const { type, delta } = part;
      if (type === 'text-delta' || type === 'reasoning-delta') {
        const kind = type === 'text-delta' ? 'text' : 'reasoning';
        if (answer.content.at(-1)?.type !== kind) answer.content.push({ type: kind, text: '' });
        (answer.content.at(-1) as { text: string }).text += delta;
        model.stream(kind, delta);
      } else if (WHOLE_PARTS.includes(type)) answer.content.push(part);
      else if (type === 'response-metadata') answer.response = { ...answer.response, ...part };
      else if (type === 'error') this.#streamError = { error: part.error };
      else if (type === 'finish') {
        answer.usage = part.usage;
        end();
      }
    };
    const pull = async (controller: ReadableStreamDefaultController<Part>) => {
      const { done, value } = await this.#fromModel(reader.read()).catch(async (error) => {
        model.fail(error, this.signal);
        await this.onStreamEnd?.({ error });
        throw error;
      });
      if (!done) {
        this.progress();
        safely(() => read(value));
        return controller.enqueue(value);
      }
      safely(end);
      await this.onStreamEnd?.();
      controller.close();
    };
    const cancel = (reason: unknown) => {
      model.end({ outcome: 'cancelled' });
      return reader.cancel(reason);
    };
    return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
  }
}
