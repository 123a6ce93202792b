import { v7 as uuidv7 } from 'uuid';
import type { DeclaredRun } from '../adapters/core/declared-run.js';
import type { Details } from '../adapters/core/outcome.js';
import type { EventInput } from '../events/event.js';
import { type RunEvent, RunState } from '../ingest/ag-ui/run-state.js';
import { asSourceEvent } from '../ingest/ag-ui/source-event.js';
import { translate } from '../ingest/ag-ui/translate.js';
import { Translation } from '../ingest/ag-ui/translation.js';
import type { AgUiEvent } from './shapes.js';

/**
 * Makes a run's spans from its AG-UI events, by the rules for an imported stream. If an adapter traces the agent's
 * own calls, these would count each tool twice, and so are not published.
 */
export class Trace {
  readonly #state = new RunState();
  readonly #idPrefix = uuidv7();
  #index = 0;
  /** An agent says that it has started before it calls a model, so its first events wait for that to be known. */
  #waiting: RunEvent[] = [];
  #isPublished: boolean | undefined;
  #ending: Details = {};
  #leavesToolToFrontEnd = false;

  constructor(
    private readonly run: DeclaredRun,
    private readonly agentName: string | undefined,
  ) {}

  /** How the run ended. */
  get outcome(): Details {
    const { success, error, outcome } = this.#ending;
    return { success, error, outcome: outcome ?? (this.#leavesToolToFrontEnd ? 'paused' : undefined) };
  }

  get answer(): unknown {
    return this.#ending.response;
  }

  add(event: AgUiEvent): void {
    // The run that it follows has another id here.
    const source = asSourceEvent({ ...event, parentRunId: null });
    if (!source) return;
    const origin = { type: source.type, index: this.#index++, digest: 0 };
    const translation = new Translation(source, this.#idPrefix, this.#state, origin);
    translate(translation);
    for (const each of translation.events) this.#note(each, source.type);

    if (/^(?:RUN_STARTED|STEP_|STATE_)/.test(source.type) && this.#isPublished === undefined) return;
    this.#isPublished ??= !this.run.hasCalls;
    for (const each of this.#waiting.splice(0)) if (this.#isPublished) this.#publish(each);
  }

  #note(event: RunEvent, sourceType: string): void {
    const { type, details } = event;
    this.#waiting.push({ ...event, timestamp: Date.now() });
    if (!sourceType.startsWith('RUN_')) return;
    if (type === 'agent_complete') this.#ending = details;
    if (type === 'tool_complete' && details.outcome === 'paused') this.#leavesToolToFrontEnd = true;
  }

  #publish({ metadata: { ag_ui: _origin, ...metadata }, agentName, ...event }: RunEvent): void {
    this.run.publish({ ...event, metadata, agentName: agentName ?? this.agentName } as EventInput);
  }
}
