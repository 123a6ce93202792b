import { finalizeRunEvents } from '@copilotkit/runtime/v2';
import { ChunkWriter } from '../adapters/core/chunk-writer.js';
import type { DeclaredRun } from '../adapters/core/declared-run.js';
import { safely } from '../adapters/core/safely.js';
import type { AgUiEvent, RunInput, RunRequest } from './shapes.js';
import { AG_UI, endsRun } from './stored-thread.js';
import { Trace } from './trace.js';

export interface Recording extends RunRequest {
  /** Those of the input's messages that the thread does not have yet. */
  messages: RunInput['messages'];
  /** Is given each event but the last. */
  emit(event: AgUiEvent): void;
}

/** Resolves to the message of what the agent threw, if it did. An agent that ignores a stop is not waited for. */
function runAgent(
  { agent, input }: RunRequest,
  signal: AbortSignal,
  onEvent: (event: AgUiEvent) => void,
): Promise<string | undefined> {
  return new Promise((resolve) => {
    signal.addEventListener('abort', () => {
      resolve(undefined);
      safely(() => agent.abortRun());
    });
    agent.runAgent(input, { onEvent: ({ event }) => void (signal.aborted || onEvent(event)) }).then(
      () => resolve(undefined),
      (error) => resolve(error instanceof Error ? error.message : String(error)),
    );
  });
}

/** Runs an agent, stores its events and their trace, and ends the run. Resolves to the event that ends it. */
export async function recordRun(run: DeclaredRun, recording: Recording): Promise<AgUiEvent> {
  const { threadId, agent, input, messages, emit } = recording;
  const { signal } = run.control;
  const writer = new ChunkWriter(AG_UI, (event) => run.publish(event));
  const trace = new Trace(run, agent.agentId);
  const events: AgUiEvent[] = [];
  const start = { type: 'RUN_STARTED', threadId, runId: input.runId };
  // Apps pass credentials in `forwardedProps`, and no replay needs it.
  const storedInput = { ...input, forwardedProps: undefined };

  function take(given: AgUiEvent): void {
    const last = events.at(-1);
    if (last && endsRun(last)) return;
    const starts = given.type === 'RUN_STARTED';
    if (!starts && !last) take(start);
    const event = starts ? { ...given, input: { ...storedInput, messages } } : given;
    events.push(event);
    writer.write(event);
    safely(() => trace.add(starts ? { ...given, input: storedInput } : given));
    if (!endsRun(event)) emit(event);
  }

  const interruptionMessage = await runAgent(recording, signal, take);
  // The user's message is kept, also if the agent never started.
  if (events.length === 0) take(start);
  const ending = {
    stopRequested: signal.aborted,
    interruptionMessage,
    protocolVersion: input.protocolVersion,
  };
  for (const event of finalizeRunEvents([...events], ending)) take(event);
  writer.flush();
  run.returned(trace.answer);
  run.end(trace.outcome);
  return events.at(-1) as AgUiEvent;
}
