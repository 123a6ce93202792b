// Version 6 tells its telemetry integrations neither of streamed text, nor of failures, nor which call an
// event belongs to. So each call is wrapped instead, with its model and its tools.
import { CallSignal } from '../core/call-signal.js';
import { activeTraceId } from '../core/open-telemetry.js';
import type { Method } from '../core/patch.js';
import type { Recorder } from '../core/recorder.js';
import { safely } from '../core/safely.js';
import { Call } from './call.js';
import { messagesOf, type Output, type Part } from './shapes.js';
import { hasTransforms, TransformedText } from './transformed-text.js';
import { type Settings, type Version6, watchSettings } from './watch-settings.js';

/** The recording of one call, which begins once its settings are known. */
class Recording {
  call: Call | undefined;
  #output: Output | undefined;
  readonly #callSignal: CallSignal;

  constructor(
    private readonly ai: Version6,
    private readonly recorder: Recorder,
    private readonly operation: string,
    given: AbortSignal | undefined,
  ) {
    this.#callSignal = new CallSignal(given);
  }

  /** The caller's signal, which a stop of the run aborts too. */
  get signal(): AbortSignal {
    return this.#callSignal.signal;
  }

  /** Returns the settings to make the call with. */
  begin(settings: Settings): Settings {
    const telemetry = settings.experimental_telemetry ?? {};
    if (telemetry.isEnabled === false) return settings;
    const isAgent = !this.operation.startsWith('embed');
    const streams = this.operation.startsWith('stream');
    this.#output = settings.output ?? settings.experimental_output;
    const watched = safely(() => {
      const agent = this.recorder.start({
        kind: isAgent ? 'agent' : 'operation',
        name: telemetry.functionId ?? `ai.${this.operation}`,
        details: isAgent ? { messages: messagesOf(settings), ...(streams && { stream: true }) } : {},
        bag: telemetry.metadata,
        records: { inputs: telemetry.recordInputs !== false, outputs: telemetry.recordOutputs !== false },
        // It is asked at the first model call or tool, which the SDK makes inside its own span.
        findTraceId: activeTraceId,
      });
      this.#callSignal.follow(agent);
      this.call = new Call(agent, this.signal);
      this.call.tools.resume(settings, settings.tools);
      return { ...watchSettings(this.ai, this.call, settings), abortSignal: this.signal };
    });
    return watched ?? settings;
  }

  /** Returns the call's `onStepFinish`, after one that sees what became of the step's tools. */
  onStepFinish(given: Method | undefined): Method {
    return (step: { content?: Part[] }) => {
      safely(() => this.call?.readStep(step.content));
      return given?.(step);
    };
  }

  async generate(work: () => Promise<unknown>): Promise<unknown> {
    try {
      const result = await work();
      await this.call?.finish();
      return result;
    } catch (error) {
      await this.call?.fail(error);
      throw error;
    }
  }

  /** Starts a stream. The SDK throws at once if it refuses the settings. */
  stream<Result>(work: () => Result): Result {
    try {
      const result = work();
      if (!(result instanceof Promise)) return result;
      return result.catch(async (error) => {
        await this.call?.fail(error);
        throw error;
      }) as Result;
    } catch (error) {
      this.call?.fail(error);
      throw error;
    }
  }

  /** Returns the call's transforms, followed by one that sees how its stream ends. */
  transforms(given: unknown): unknown[] {
    const watch = () => {
      const { call, signal } = this;
      if (!call) return new TransformStream();
      // A stream that nobody reads any more tells of nothing.
      const abort = () => call.fail(signal.reason);
      signal.addEventListener('abort', abort, { once: true });
      let failure: Part | undefined;
      const end = (ending: Promise<unknown> | undefined) => {
        signal.removeEventListener('abort', abort);
        return ending as Promise<void>;
      };
      call.onStreamBreak = (error) => end(call.fail(error));
      if (hasTransforms(given)) call.transformed = new TransformedText();
      return new TransformStream<Part, Part>({
        transform(part, controller) {
          call.progress(part.type === 'finish-step' ? part.finishReason : undefined);
          safely(() => call.readStep([part]));
          call.transformed?.read(part);
          if (part.type === 'error') failure ??= part;
          else if (part.type === 'start-step') failure = undefined;
          // Unless the caller's signal has ended the call, this is the SDK's own `timeout`.
          else if (part.type === 'abort')
            failure = { ...part, error: 'TimeoutError: The call ran out of time.' };
          controller.enqueue(part);
        },
        flush: () => end(failure ? call.fail(failure.error) : call.finish(this.#output)),
      });
    };
    return [...[given ?? []].flat(), watch];
  }
}

/** A copy of the module, in which the functions that call a model and `ToolLoopAgent` are recorded. */
export function wrap(ai: Version6, recorder: Recorder): object {
  const record = (operation: string, { abortSignal }: Partial<Settings>) =>
    new Recording(ai, recorder, operation, abortSignal);
  const generate =
    (operation: 'generateText' | 'generateObject' | 'embed' | 'embedMany') => (settings: Settings) => {
      const recording = record(operation, settings);
      const steps = operation === 'generateText' && {
        onStepFinish: recording.onStepFinish(settings.onStepFinish),
      };
      return recording.generate(() => ai[operation]({ ...recording.begin(settings), ...steps }));
    };

  class ToolLoopAgent extends ai.ToolLoopAgent {
    readonly #settings: Settings;

    constructor(settings: Settings) {
      super(settings);
      this.#settings = settings;
    }

    generate(options: Partial<Settings>) {
      const recording = record('generateText', options);
      const onStepFinish = recording.onStepFinish(options.onStepFinish);
      return recording.generate(() =>
        this.#agentFor(recording).generate({ ...options, abortSignal: recording.signal, onStepFinish }),
      );
    }

    stream(options: Partial<Settings>) {
      const recording = record('streamText', options);
      const experimental_transform = recording.transforms(options.experimental_transform);
      return recording.stream(() =>
        this.#agentFor(recording).stream({
          ...options,
          abortSignal: recording.signal,
          experimental_transform,
        }),
      );
    }

    #agentFor(recording: Recording) {
      const prepareCall = async (given: Settings) =>
        recording.begin((await this.#settings.prepareCall?.(given)) ?? given);
      return new ai.ToolLoopAgent({ ...this.#settings, prepareCall }) as Record<
        'generate' | 'stream',
        Method
      >;
    }
  }

  return {
    ...ai,
    ToolLoopAgent,
    Experimental_Agent: ToolLoopAgent,
    generateText: generate('generateText'),
    generateObject: generate('generateObject'),
    embed: generate('embed'),
    embedMany: generate('embedMany'),
    streamText(settings: Settings) {
      const recording = record('streamText', settings);
      const experimental_transform = recording.transforms(settings.experimental_transform);
      return recording.stream(() => ai.streamText({ ...recording.begin(settings), experimental_transform }));
    },
    streamObject(settings: Settings) {
      const recording = record('streamObject', settings);
      const watched = recording.begin(settings);
      const { call } = recording;
      if (call) call.onStreamBreak = (error) => call.fail(error);
      // `error` is set if the text does not fit the schema.
      const onFinish = async (event: { error?: unknown }) => {
        await (event.error == null ? call?.finish() : call?.fail(event.error));
        return watched.onFinish?.(event);
      };
      const onError = async (event: { error: unknown }) => {
        await call?.fail(event.error);
        return watched.onError ? watched.onError(event) : console.error(event.error);
      };
      return recording.stream(() => ai.streamObject({ ...watched, onFinish, onError }));
    },
  };
}
