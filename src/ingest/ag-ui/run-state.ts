import { isObject, type JsonObject } from '../../core/json.js';
import { lastExchange, parsed, partsIn } from './messages.js';

/** The type of an event with a piece of a tool call's arguments, or of a message that is not the assistant's. */
export const INPUT_DELTA = 'input_delta';

/** What `metadata.ag_ui` says of the AG-UI event that an event was made from. */
export type Origin = {
  type: string;
  index: number;
  digest: number;
  /** The event's time is the stream's, not that of its arrival. */
  timed?: boolean;
  subagent_run_id?: string;
  /** The message or tool call that it is part of, such as "call c1". */
  part_of?: string;
  /** The length of its fragment as it was sent. */
  length?: number;
  /** That was opened by a chunk, so no event will close it. */
  chunked?: boolean;
  /** The first and last index of the fragments that it stands for, which were not stored. */
  joins?: [number, number];
  /** On the last event of a request without indexes: how many events that request had. */
  batch?: number;
  /** What to add to the indexes that the sender gives from here on. */
  shift?: number;
};

/** An event of the run, stored or about to be. */
export interface RunEvent {
  id: string;
  type: string;
  /** Microseconds since 1970; null for the time of arrival. */
  timestamp: number | null;
  threadId: string | null;
  agentName: string | null;
  parentEventId: string | null;
  details: JsonObject;
  metadata: JsonObject;
}

/** A message or tool call whose text is still coming. */
export interface OpenPart {
  /** Its first event. */
  first: RunEvent;
  origin: Origin;
  text: string;
  /** Middleware has changed some of its text. */
  isAltered?: boolean;
}

export function originOf({ metadata }: Pick<RunEvent, 'metadata'>): Origin | undefined {
  return isObject(metadata.ag_ui) && typeof metadata.ag_ui.index === 'number'
    ? (metadata.ag_ui as Origin)
    : undefined;
}

/**
 * Where an AG-UI run stands. It learns only from Eventail's events, never from AG-UI's, so any server can work it
 * out from the store when a stream goes on in a later request. Agents go by their `subagentRunId`, the run's own by ''.
 */
export class RunState {
  threadId: string | null = null;
  /** The latest time, if the stream gives times. */
  time: number | null = null;
  hasTitle = false;
  hasEnded = false;
  /** Those that LangGraph has announced in its older way, by custom events. Each has the id of its event. */
  interrupts: readonly JsonObject[] = [];
  agents = new Map<string, { startId: string; name: string | null }>();
  answers = new Map<string, string>();
  /** By {@link Origin.part_of}. */
  open = new Map<string, OpenPart>();
  /** Calls without a result. One that the input holds was made in an earlier run, and has no start in this. */
  calls = new Map<string, { startId?: string; agent: string; details: JsonObject }>();

  clone(): RunState {
    const { agents, answers, open, calls } = this;
    const maps = {
      agents: new Map(agents),
      answers: new Map(answers),
      open: new Map(open),
      calls: new Map(calls),
    };
    return Object.assign(new RunState(), this, maps);
  }

  note(event: RunEvent, origin: Origin): void {
    const { id, type, details } = event;
    const agent = origin.subagent_run_id ?? '';
    if (origin.part_of) this.#notePart(event, origin, origin.part_of);
    if (type === 'agent_start') this.agents.set(agent, { startId: id, name: event.agentName });
    if (type === 'agent_start' && !agent) this.#noteStart(event);
    if (type === 'agent_complete' && !agent) this.hasEnded = true;
    if (type === 'tool_start')
      this.calls.set(String(details.call_id), {
        startId: id,
        agent,
        details: { tool_name: details.tool_name ?? null },
      });
    if (type === 'tool_complete' || type === 'tool_error') this.calls.delete(String(details.call_id));
    if (type === 'message_received') this.hasTitle = true;
    if (type === 'custom' && details.name === 'on_interrupt')
      this.interrupts = [...this.interrupts, { id, value: parsed(details.value ?? null) }];
    const answer = type === 'messages_snapshot' && lastExchange(details.messages).answer;
    if (answer) this.answers.set('', answer);
  }

  #noteStart({ threadId, details: { messages } }: RunEvent): void {
    this.threadId = threadId;
    this.hasTitle = lastExchange(messages).question !== '';
    for (const { callId, toolName = null, arguments: given = null } of partsIn(messages, 'tool_call')) {
      this.calls.set(String(callId), { agent: '', details: { tool_name: toolName, arguments: given } });
    }
    for (const { callId } of partsIn(messages, 'tool_result')) this.calls.delete(String(callId));
  }

  #notePart(event: RunEvent, origin: Origin, key: string): void {
    if (!['stream_start', 'text_delta', INPUT_DELTA].includes(event.type)) return void this.open.delete(key);
    const part: OpenPart = this.open.get(key) ?? { first: event, origin, text: '' };
    const content = String(event.details.content ?? '');
    const text = part.text + content;
    this.open.set(key, {
      ...part,
      text,
      isAltered: part.isAltered || content.length !== (origin.length ?? 0),
    });
    if (event.type === 'text_delta' && event.details.content)
      this.answers.set(origin.subagent_run_id ?? '', text);
  }
}
