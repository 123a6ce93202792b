import { EventailError } from '../../core/errors.js';
import { findJaegerTraces, requestsOfJaeger } from '../../ingest/jaeger/jaeger-request.js';
import { toJsonLine } from '../../ingest/jsonl/event-record.js';
import { labelOf } from '../../ingest/otlp/items.js';
import { branchesOf, emptyRequestOf, findRequest } from '../../ingest/otlp/request.js';
import type { Content } from './batch.js';

/**
 * The spans and log records in a record of OTLP or Jaeger's JSON; undefined for any other record.
 * They go to the server as OTLP, since only it knows what the store holds of them.
 */
export function traceContents(record: unknown): Content[] | undefined {
  const traces = findJaegerTraces(record);
  if (traces) return requestContents(requestsOfJaeger(traces), true);
  return findRequest(record) && requestContents([() => record], false);
}

/** The same for requests that are made when they are called, so that a bad one costs only itself. */
export function requestContents(requests: (() => unknown)[], areSingleSpans: boolean): Content[] {
  const contents: Content[] = [];
  for (const request of requests) {
    try {
      for (const branch of branchesOf(request())) {
        const empty = toJsonLine(emptyRequestOf(branch));
        const list = empty.lastIndexOf('[]') + 1;
        const wrapper = { before: empty.slice(0, list), after: empty.slice(list) };
        for (const item of branch.items) {
          const label = labelOf(branch.signal, item, contents.length + 1);
          contents.push({ json: toJsonLine(item), wrapper, label, continues: contents.length > 0 });
        }
      }
    } catch (error) {
      if (!(error instanceof EventailError)) throw error;
      contents.push({
        error: areSingleSpans ? `Span ${contents.length + 1}: ${error.message}` : error.message,
        continues: true,
      });
    }
  }
  return contents;
}
