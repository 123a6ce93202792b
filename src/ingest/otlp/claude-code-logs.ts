import { createHash } from 'node:crypto';
import { isMainSource } from '../../conventions/producers/claude-code.js';
import { amountOf, nameOf } from '../../conventions/values.js';
import type { JsonObject } from '../../core/json.js';
import { anyValue, attributes, children, field, hexId, type Message, nanos, text } from './values.js';

// Claude Code sends a log record after each prompt, model call and tool call, and spans only if it is asked to.
// This makes each record into the span that it reports on, so both are stored and read alike. Where the real span
// arrives too, the two are one call by their id.

/** What a record stands for, in the form of OTLP. */
export interface Converted {
  spans: Message[];
  logs: Message[];
}

/** The span around the work on one prompt, which no record describes. Times are nanoseconds since 1970. */
interface Turn {
  traceId: string;
  start: bigint;
  /** When the model last answered, unless a tool has been called since. */
  end: bigint;
  attributes: Message[];
  error?: string | undefined;
}

const CALLS = new Map([
  ['api_request', 'llm_request'],
  ['api_error', 'llm_request'],
  ['tool_result', 'tool'],
  ['tool_decision', 'tool'],
]);
const OF_SESSION = /^(?:session|user|enduser|organization|prompt)\./;
const ERROR = 2;

function hex(bytes: number, ...parts: unknown[]): string {
  return createHash('sha256')
    .update(JSON.stringify(parts))
    .digest('hex')
    .slice(0, bytes * 2);
}

const turnId = (traceId: string) => hex(8, 'turn', traceId);
const pair = (key: string, stringValue: string) => ({ key, value: { stringValue } });

/** A prompt or a response, unless its text was withheld. */
function shown(content: unknown): string | undefined {
  return typeof content === 'string' && content && content !== '<REDACTED>' ? content : undefined;
}

/** A record of the GenAI conventions that holds a message. */
function message(
  record: Message,
  traceId: string,
  spanId: string,
  eventName: string,
  content: string,
): Message {
  const timeUnixNano = field(record, 'timeUnixNano');
  return { traceId, spanId, eventName, timeUnixNano, attributes: [pair('content', content)] };
}

/** Converts the records of one scope in one request. */
export class ClaudeCodeLogs {
  readonly #turns = new Map<string, Turn>();
  #isTraced = false;

  /** Undefined for a record that is not Claude Code's, or that reports no prompt, call or response. */
  convert(record: Message): Converted | undefined {
    const body = anyValue(field(record, 'body'));
    const name = typeof body === 'string' ? /^claude_code\.(\w+)$/.exec(body)?.[1] : undefined;
    if (!name) return undefined;
    const given = attributes(record);
    const time = BigInt(nanos(record, 'timeUnixNano') || nanos(record, 'observedTimeUnixNano'));
    const isCall = CALLS.has(name) && (name !== 'tool_decision' || given.decision === 'reject');
    if (!time || !(isCall || name === 'user_prompt' || name === 'assistant_response')) return undefined;

    const ownTrace = hexId(record, 'traceId', 16);
    this.#isTraced ||= ownTrace !== '';
    // A call that is made between turns has a trace of its own, which its record does not name.
    if (!ownTrace && this.#isTraced) return undefined;
    const traceId = ownTrace || hex(16, 'claude code', given['session.id'], given['prompt.id']);
    const parentSpanId = ownTrace ? hexId(record, 'spanId', 8) : turnId(traceId);
    const start =
      time - BigInt(Math.round(Math.min((amountOf(given.duration_ms) ?? 0) * 1e6, Number(time) / 2)));
    if (!ownTrace) this.#addToTurn(traceId, name, record, given, [start, time]);

    const callId = given.tool_use_id ?? given.request_id;
    const spanId = hex(8, traceId, callId ?? [name, String(time), given['event.sequence']]);
    if (isCall) {
      const span = {
        ...{ traceId, spanId, parentSpanId, name: `claude_code.${CALLS.get(name)}` },
        ...{ startTimeUnixNano: String(start), endTimeUnixNano: String(time) },
        attributes: field(record, 'attributes'),
        status: name === 'api_error' ? { code: ERROR, message: nameOf(given.error) } : {},
      };
      return { spans: [span], logs: [] };
    }
    const [prompt, response] = [ownTrace && shown(given.prompt), callId && shown(given.response)];
    if (prompt)
      return { spans: [], logs: [message(record, traceId, parentSpanId, 'gen_ai.user.message', prompt)] };
    return { spans: [], logs: response ? [message(record, traceId, spanId, 'gen_ai.choice', response)] : [] };
  }

  /**
   * The turns of the records that named no trace. Nothing says that a turn is over, so it ends whenever the model has
   * answered, and a later request may give it a later end.
   */
  turns(): Message[] {
    return [...this.#turns.values()].map(({ traceId, start, end, attributes: pairs, error }) => ({
      ...{ traceId, spanId: turnId(traceId), name: 'claude_code.interaction', attributes: pairs },
      ...{ startTimeUnixNano: String(start), endTimeUnixNano: String(end) },
      status: error === undefined ? {} : { code: ERROR, message: error },
    }));
  }

  #addToTurn(
    traceId: string,
    name: string,
    record: Message,
    given: JsonObject,
    [start, end]: [bigint, bigint],
  ) {
    const pairs = () => children(record, 'attributes').filter((each) => OF_SESSION.test(text(each, 'key')));
    const turn = this.#turns.get(traceId) ?? { traceId, start, end: 0n, attributes: pairs() };
    this.#turns.set(traceId, turn);
    if (start < turn.start) turn.start = start;
    const prompt = name === 'user_prompt' && shown(given.prompt);
    if (prompt) turn.attributes.push(pair('user_prompt', prompt));
    if (CALLS.get(name) === 'tool') turn.end = 0n;
    else if (CALLS.has(name) && isMainSource(given.query_source)) {
      turn.end = end;
      turn.error = name === 'api_error' ? (nameOf(given.error) ?? '') : undefined;
    }
  }
}
