// A function may return a stream whose calls start only later, as `createUIMessageStreamResponse` does.
// The run then lasts as long as the stream is read, and what a read starts belongs to the run.
import { AsyncLocalStorage } from 'node:async_hooks';

/** Told once how a returned stream ended. It may return something that the reader should wait for. */
export type OnEnd = (end: { gaveUp?: boolean; failure?: { error: unknown } }) => Promise<unknown> | undefined;

/** How long a stream may go unread before its reader counts as gone. */
const UNREAD_MS = 5000;

type Step = { done?: boolean | undefined };

/** Runs the reads of one stream in the context in which it was returned, and tells of its end. */
class Reads {
  readonly inContext = AsyncLocalStorage.snapshot();
  #pending = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #ended = false;

  constructor(private readonly onEnd: OnEnd) {
    this.#awaitReader();
  }

  async read<Result extends Step>(next: () => Promise<Result>): Promise<Result> {
    this.#pending++;
    clearTimeout(this.#timer);
    try {
      const step = await this.inContext(next);
      if (step.done) await this.end({});
      return step;
    } catch (error) {
      await this.end({ failure: { error } });
      throw error;
    } finally {
      if (--this.#pending === 0) this.#awaitReader();
    }
  }

  end(end: Parameters<OnEnd>[0]): Promise<unknown> | undefined {
    if (this.#ended) return undefined;
    this.#ended = true;
    clearTimeout(this.#timer);
    return this.onEnd(end);
  }

  #awaitReader(): void {
    if (this.#ended) return;
    this.#timer = setTimeout(() => this.end({ gaveUp: true }), UNREAD_MS);
    this.#timer.unref?.();
  }
}

/** A stream with the same chunks. It reads `ahead` of them at once, and the others when its own reader does. */
function passOn(stream: ReadableStream, reads: Reads, ahead = 0): ReadableStream {
  const reader = stream.getReader();
  const read = () => reads.read(() => reader.read());
  const early = Array.from({ length: ahead }, read);
  for (const step of early) step.catch(() => {});
  const source: UnderlyingDefaultSource = {
    async pull(controller) {
      const { done, value } = await (early.shift() ?? read());
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel(reason) {
      const cancelled = reads.inContext(() => reader.cancel(reason));
      void reads.end({ gaveUp: true });
      return cancelled;
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

function followGenerator(generator: AsyncGenerator, reads: Reads): AsyncGenerator {
  for (const name of ['next', 'return', 'throw'] as const) {
    const original = generator[name].bind(generator);
    generator[name] = (value?: unknown) => reads.read(() => original(value));
  }
  return generator;
}

/**
 * What to return in place of a function's result. If that is a stream, a `Response` or an async generator, `begin`
 * is called, and what it returns is told of the stream's end.
 */
export function followStream<Result>(result: Result, begin: () => OnEnd): Result {
  if (Object(result)[Symbol.toStringTag] === 'AsyncGenerator')
    return followGenerator(result as AsyncGenerator, new Reads(begin())) as Result;
  if (result instanceof ReadableStream && !result.locked) {
    const copy = passOn(result, new Reads(begin()));
    // A subclass, such as LangChain's, adds methods that read through `getReader`.
    const isPlain = result.constructor === copy.constructor;
    return isPlain ? (copy as Result) : Object.setPrototypeOf(copy, Object.getPrototypeOf(result));
  }
  // The answer to a `fetch` starts no calls, and a copy of it would lose its URL.
  if (result instanceof Response && !result.url && result.body && !result.body.locked) {
    // Two reads find the end of a body that is already whole, such as JSON, without waiting for a reader.
    const body = passOn(result.body, new Reads(begin()), 2);
    const Kind = result.constructor as typeof Response;
    return new Kind(body, {
      status: result.status,
      statusText: result.statusText,
      headers: result.headers,
    }) as Result;
  }
  return result;
}
