import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { post } from './http.mjs';

const RECORDINGS = ['ai7', 'openai-agents', 'traceloop'];
const TRACE_ID = /(?<="traceId":")\w+/g;

function read(name) {
  const file = new URL(`../../test/fixtures/recordings/${name}.traces.jsonl`, import.meta.url);
  const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
  return lines.flatMap((line) => JSON.parse(line).resourceSpans);
}

const resourceSpans = RECORDINGS.flatMap(read);
const request = JSON.stringify({ resourceSpans });
const [between, traceIds] = [request.split(TRACE_ID), request.match(TRACE_ID)];

/** The events that one request becomes: a start and an end for each span. */
export const TRACE_EVENTS =
  2 * resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans)).length;

/** Makes OTLP requests in JSON: the recorded runs of three frameworks, under new trace ids each time. */
export class TraceSource {
  /** How many events it has made. */
  count = 0;

  take() {
    this.count += TRACE_EVENTS;
    const prefix = randomBytes(8).toString('hex');
    return between.reduce((text, part, index) => text + prefix + traceIds[index - 1].slice(16) + part);
  }
}

export async function postTraces(server, body) {
  assert.deepEqual(await post(server, '/v1/traces', body), {});
}
