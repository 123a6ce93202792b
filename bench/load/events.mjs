import { randomUUID } from 'node:crypto';

export const SERIAL_DIGITS = 8;
const RUN_EVENTS = 50;
const SENTENCE = 'Which of the suppliers in the March report missed a delivery? ';

/**
 * Makes events as JSON text: tool calls and their results, in turn. The details end with a serial
 * number, by which a subscriber can tell a lost or doubled delivery without parsing it.
 */
export class EventSource {
  /** How many it has made. */
  count = 0;
  #currentRun;
  #text;
  #thread;

  /**
   * @param runId The run of every event. Default: a new one every 50 events.
   * @param threadId The thread of every event. Default: none.
   * @param bytes About how long an event is.
   */
  constructor({ runId, threadId, bytes = 300 } = {}) {
    this.runId = runId;
    this.threadId = threadId;
    this.#thread = threadId ? `"threadId":"${threadId}",` : '';
    this.#text = ''.padEnd(bytes - 264, SENTENCE);
  }

  next(timestamp = new Date().toISOString()) {
    const serial = this.count++;
    if (serial % RUN_EVENTS === 0) this.#currentRun = this.runId ?? randomUUID();
    const [type, fields] =
      serial % 2 === 0
        ? ['tool_call', `"tool_name":"search","arguments":{"q":"${this.#text}"}`]
        : ['tool_result', `"success":true,"output":"12 results: ${this.#text}"`];
    const details = `{"call_id":"c${serial >> 1}",${fields},"serial":"${String(serial).padStart(SERIAL_DIGITS, '0')}"}`;
    return `{"id":"${randomUUID()}","type":"${type}","timestamp":"${timestamp}","agentName":"researcher","runId":"${this.#currentRun}",${this.#thread}"details":${details}}`;
  }

  take(count) {
    const timestamp = new Date().toISOString();
    return Array.from({ length: count }, () => this.next(timestamp));
  }
}
