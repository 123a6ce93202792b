import { dig, type Value } from '../../conventions/values.js';
import type { JsonValue } from '../../core/json.js';
import { formatTime } from '../../core/time.js';
import type { EventType } from '../../events/catalog.js';
import { derivedId } from '../derived-id.js';
import type { RawEvent } from '../raw-event.js';

/** In microseconds, how long a session must have been silent before an answer that is not marked as final ends its run. */
export const QUIET = 120 * 1e6;

/** What the runs of a session share. A reader fills it in as its lines tell, and each run takes it as it then is. */
export interface Session {
  agentName: string;
  threadId?: string | undefined;
  folder?: string | undefined;
  branch?: string | undefined;
  /** For a sub-agent, the id by which the session that started it knows it. */
  delegateId?: string | undefined;
}

export interface Prompt {
  /** Unique among all sessions, and the same in a copy of the session. So is every other `key` here. */
  key: string;
  /** In microseconds since 1970. */
  time: number;
  text?: string | undefined;
  /** Images and other files, as parts of a message in the provider's form. */
  media?: JsonValue[];
}

export type ResponsePart =
  | { type: 'text' | 'reasoning'; text: string }
  | { type: 'tool_call'; id: string; name: string; arguments: JsonValue };

/** All that is known so far of a model's response. */
export interface ModelResponse {
  key: string;
  time: number;
  model: string | undefined;
  provider?: string | undefined;
  parts: ResponsePart[];
  /** Further fields of `model_response`, such as its tokens. */
  details: Record<string, Value>;
}

interface Run {
  id: string;
  startId: string;
  agentName: string;
  threadId: string | undefined;
  /** Whether it has an end, and has done nothing since. */
  hasEnded: boolean;
}

export type Ending = { outcome: 'cancelled' } | { success: false; error: string };

export const CANCELLED: Ending = { outcome: 'cancelled' };

/**
 * Turns what happens in one agent's session into events: a run for each prompt, with its model calls and tools.
 *
 * A file may be read at any moment of its growth, so an id must never stand for two contents. Starts are known when
 * they happen. The id of an end says how much was known, so an end that proves early is followed by a fuller one.
 */
export class Transcript {
  #run: Run | undefined;
  #deferred: Prompt | undefined;
  #response: ModelResponse | undefined;
  #unsent = false;
  /** The keys of the side calls that have been added. */
  readonly #sideCalls = new Set<string>();
  /** When something last happened. */
  #time = 0;
  /** The tools that have no result yet, by call id. */
  readonly #tools = new Map<
    string,
    { run: Run; key: string; name: string; time: number; delegateId?: string }
  >();

  constructor(
    readonly session: Session,
    private readonly emit: (event: RawEvent) => void,
  ) {}

  get isRunning(): boolean {
    return this.#run?.hasEnded === false;
  }

  /** Whether the present run's model has said anything. */
  get hasResponse(): boolean {
    return this.#response !== undefined;
  }

  /** Ends the present run, and starts the next. */
  prompt({ key, time, text, media = [] }: Prompt): void {
    this.end(this.#hasAnswered ? undefined : CANCELLED);
    const { agentName, threadId, folder, branch, delegateId } = this.session;
    const id = derivedId(`session run ${key}`);
    const run = { id, startId: derivedId(`session start ${key}`), agentName, threadId, hasEnded: false };
    [this.#run, this.#deferred, this.#response, this.#time] = [run, undefined, undefined, time];
    const content = [{ type: 'text', text }, ...media];
    this.emit({
      id: run.startId,
      type: 'agent_start',
      timestamp: formatTime(time),
      agentName,
      runId: id,
      threadId,
      parentEventId: delegateId && delegationId(delegateId),
      details: { message: text, messages: media.length > 0 ? [{ role: 'user', content }] : undefined },
      metadata: { folder, branch },
    });
  }

  /** For an input that starts a run only if a model answers it. Many, such as `/clear`, are handled by the program itself. */
  defer(prompt: Prompt | undefined): void {
    this.#deferred = prompt;
  }

  /** Starts the run of the input that was deferred, if there is one. */
  startDeferred(): void {
    if (this.#deferred) this.prompt(this.#deferred);
  }

  /** Call it again, with the same key, whenever more is known of the response. */
  respond(response: ModelResponse): void {
    const { key, time, model, provider } = response;
    if (key !== this.#response?.key) {
      this.#sendResponse();
      const run = this.#runAt(key, time);
      // Files do not say when a request was made. It follows at once on the prompt, or on the last tool.
      const startedAt = Math.min(this.#time, time);
      this.#add(run, 'model_request', `request ${key}`, startedAt, run.startId, { model, provider });
    }
    [this.#response, this.#unsent, this.#time] = [response, true, Math.max(this.#time, time)];
    (this.#run as Run).hasEnded = false;
  }

  /** Adds a call that was made in the course of the latest response, and is no part of the conversation. It may be told again. */
  addSideCall({ key, time, model, details }: ModelResponse): void {
    const run = this.#run;
    if (!run || this.#sideCalls.has(key)) return;
    this.#sideCalls.add(key);
    this.#add(run, 'model_request', `request ${key}`, time, run.startId, { model });
    this.#add(run, 'model_response', `response ${key}`, time, eventId(`request ${key}`), {
      model,
      ...details,
    });
  }

  /** Starts a tool that the latest response has called. */
  startTool(callId: string, name: string, input: Value, time: number): void {
    const run = this.#run;
    if (!run || !this.#response) return;
    const key = `${this.#response.key} ${callId}`;
    this.#tools.set(callId, { run, key, name, time });
    const details = { tool_name: name, call_id: callId, arguments: input };
    this.#add(run, 'tool_start', `tool ${key}`, time, run.startId, details);
  }

  endTool(callId: string, time: number, result: Value, ending?: Ending): void {
    const tool = this.#tools.get(callId);
    if (!tool) return;
    this.#tools.delete(callId);
    if (this.#response?.details.output_tokens !== undefined) this.#sendResponse();
    this.#time = Math.max(this.#time, time);
    const failed = ending && 'error' in ending;
    const details = { tool_name: tool.name, call_id: callId, ...(!failed && { result }), ...ending };
    const type = failed ? 'tool_error' : 'tool_complete';
    this.#add(tool.run, type, `result ${tool.key}`, time, eventId(`tool ${tool.key}`), details);
  }

  /**
   * Says that a running tool has started a sub-agent. The sub-agent's runs name this event as their parent, and its
   * id follows from `delegateId` alone. So the two files may be read in any order.
   */
  delegate(callId: string, delegateId: string): void {
    const tool = this.#tools.get(callId);
    if (!tool || tool.delegateId === delegateId) return;
    tool.delegateId = delegateId;
    const details = { action: 'delegated', session_id: delegateId };
    const parent = eventId(`tool ${tool.key}`);
    this.#add(tool.run, 'session', `delegation ${delegateId}`, tool.time, parent, details);
  }

  /** Adds an event that is no span to the present run. */
  note(type: EventType, key: string, time: number, details: Record<string, Value>): void {
    if (this.#run) this.#add(this.#run, type, `${type} ${key}`, time, this.#run.startId, details);
  }

  fail(key: string, time: number, error: string): void {
    this.#runAt(key, time);
    this.end({ success: false, error }, time);
  }

  /** Ends the present run. Without a time, it ends with the last thing that it did. */
  end(ending?: Ending, time = this.#time): void {
    this.#sendResponse();
    const run = this.#run;
    if (!run || run.hasEnded) return;
    run.hasEnded = true;
    const key = `end ${run.id} ${this.#response && revisionOf(this.#response)}`;
    const response = this.#hasAnswered ? textOf(this.#response) : undefined;
    this.#add(run, 'agent_complete', key, time, run.startId, { response, ...ending });
  }

  /**
   * At the end of what has been written so far: gives the events that were waiting for the next line, where it is
   * clear that none will change them.
   * @param endsAreWritten The file will say when the run has ended, so its silence says nothing.
   */
  settle(now: number, endsAreWritten = false): void {
    const response = this.#response;
    if (!response) return;
    const isQuiet = now - this.#time >= QUIET;
    const isWhole = response.details.finish_reason !== undefined;
    if (isQuiet || isWhole) this.#sendResponse();
    // Each part of a response may have a line of its own, and its reasoning comes first.
    const mayGoOn = response.parts.length > 0 && !textOf(response);
    if (this.#hasAnswered && !mayGoOn && !endsAreWritten && (isQuiet || isWhole)) this.end();
  }

  get #hasAnswered(): boolean {
    return this.#response?.parts.every(({ type }) => type !== 'tool_call') ?? false;
  }

  /** The run in which something happens now. A file that begins in the middle of one gets a run with no prompt. */
  #runAt(key: string, time: number): Run {
    this.startDeferred();
    if (!this.#run) this.prompt({ key, time });
    return this.#run as Run;
  }

  #sendResponse(): void {
    const [run, response] = [this.#run, this.#response];
    if (!run || !response || !this.#unsent) return;
    this.#unsent = false;
    const { key, time, model, provider, parts, details } = response;
    const messages = parts.length > 0 ? [{ role: 'assistant', content: parts }] : undefined;
    const all = { model, provider, ...details, messages };
    this.#add(run, 'model_response', revisionOf(response), time, eventId(`request ${key}`), all);
  }

  #add(run: Run, type: EventType, key: string, time: number, parentEventId: string, details: object): void {
    const { id: runId, agentName, threadId } = run;
    const timestamp = formatTime(time);
    this.emit({ id: eventId(key), type, timestamp, agentName, runId, threadId, parentEventId, details });
  }
}

function eventId(key: string): string {
  return derivedId(`session ${key}`);
}

function delegationId(delegateId: string): string {
  return eventId(`delegation ${delegateId}`);
}

function revisionOf({ key, parts, details }: ModelResponse): string {
  return `response ${key} ${parts.length} ${details.output_tokens}`;
}

function textOf(response: ModelResponse | undefined): string | undefined {
  return response?.parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n') || undefined;
}

/** The text of a message's content, which is a string or a list of parts. What `added` matches in a part is left out. */
export function textIn(content: Value, added?: RegExp): string {
  const texts = (Array.isArray(content) ? content : [content]).flatMap((part) => {
    const text = typeof part === 'string' ? part : dig(part, 'text');
    if (typeof text !== 'string') return [];
    return added ? text.replace(added, '') || [] : text;
  });
  return texts.join('\n');
}
