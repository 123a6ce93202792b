import { isObject, type JsonObject } from '../../core/json.js';
import { monotonicReading, parseTime } from '../../core/time.js';
import { derivedId } from '../derived-id.js';
import { parsed } from './messages.js';
import { INPUT_DELTA, type OpenPart, type Origin, type RunEvent, type RunState } from './run-state.js';
import type { SourceEvent } from './source-event.js';

/** The id of the `nth` event that the AG-UI event at `index` gave. A run's start is always its very first. */
export function eventId(runId: string, index: number, nth = 0): string {
  return derivedId(`ag-ui ${index} ${nth} ${runId}`);
}

/** An event's time in microseconds since 1970. The protocol fixes no unit, so a number that is no date is passed over. */
export function timeOf({ timestamp }: SourceEvent): number | null {
  try {
    return timestamp === undefined || monotonicReading(timestamp) !== undefined
      ? null
      : parseTime(timestamp, 'UTC');
  } catch {
    return null;
  }
}

interface Placing {
  /** Default: the agent that the AG-UI event names. */
  agent?: string | undefined;
  /** Default: that agent's start. */
  parent?: string | null | undefined;
  agentName?: string;
  threadId?: string | null;
  origin?: Partial<Origin>;
}

/** The events that one AG-UI event becomes. Each is noted in the run's state as it is made. */
export class Translation {
  readonly events: RunEvent[] = [];
  /** The agent that the AG-UI event names. */
  readonly agent: string;

  constructor(
    readonly source: SourceEvent,
    readonly runId: string,
    readonly state: RunState,
    private readonly origin: Origin,
  ) {
    this.agent = (source.subagentRunId as string | undefined) ?? '';
  }

  /** The AG-UI event's own fields, less those that are named. */
  rest(...taken: string[]): JsonObject {
    const common = ['type', 'timestamp', 'metadata', 'runId', 'threadId', 'subagentRunId', 'eventIndex'];
    return Object.fromEntries(
      Object.entries(this.source).filter(([key]) => !common.includes(key) && !taken.includes(key)),
    );
  }

  add(type: string, details: JsonObject, placing: Placing = {}): RunEvent {
    const { source, state } = this;
    const agent = placing.agent ?? this.agent;
    const around = state.agents.get(agent) ?? state.agents.get('');
    const origin = { ...this.origin, ...(agent && { subagent_run_id: agent }), ...placing.origin };
    const event = {
      id: eventId(this.runId, origin.index, this.events.length),
      type,
      timestamp: state.time,
      threadId: placing.threadId ?? state.threadId,
      agentName: placing.agentName ?? around?.name ?? null,
      parentEventId: placing.parent === undefined ? (around?.startId ?? null) : placing.parent,
      details,
      metadata: { ...(isObject(source.metadata) && (source.metadata as JsonObject)), ag_ui: origin },
    };
    this.events.push(event);
    state.note(event, origin);
    return event;
  }

  /** Stores the AG-UI event as it is, under its type in lower case. */
  passOn(): void {
    this.add(this.source.type.toLowerCase(), this.rest());
  }

  /** Adds to a message or tool call, and opens it if need be. `about` is its role, or its call's id and tool. */
  extend(key: string, about: JsonObject, content: string): void {
    if (!this.state.open.has(key)) {
      const origin = { part_of: key, ...(this.source.type.endsWith('_CHUNK') && { chunked: true }) };
      this.add(about.role === 'assistant' ? 'stream_start' : INPUT_DELTA, about, { origin });
      if (!content) return;
    }
    const { first, origin } = this.state.open.get(key) as OpenPart;
    const placing = {
      agent: origin.subagent_run_id ?? '',
      origin: { part_of: key, length: content.length },
      parent: first.id,
    };
    this.add(first.type === INPUT_DELTA ? INPUT_DELTA : 'text_delta', { content }, placing);
  }

  /** Ends a streamed message, or gives the event that a tool call's or another message's fragments add up to. */
  close({ first, origin, text }: OpenPart, outcome?: JsonObject): void {
    const placing = { agent: origin.subagent_run_id ?? '', origin: { part_of: origin.part_of as string } };
    const about = first.details;
    if (first.type !== INPUT_DELTA) this.add('stream_end', { ...outcome }, { ...placing, parent: first.id });
    else if (about.call_id !== undefined)
      this.add('tool_start', { ...about, arguments: text ? parsed(text) : {} }, placing);
    else
      this.add(
        about.role === 'user' ? 'message_received' : 'instruction',
        { ...about, content: text },
        placing,
      );
  }
}
