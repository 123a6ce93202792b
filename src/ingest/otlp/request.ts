import { isObject, type JsonObject } from '../../core/json.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { asMessage, attributes, child, compact, count, field, list, type Message, text } from './values.js';

/** Exporters drop a batch that is refused for its size, so a request may hold this many times `batchEvents` items. */
export const ITEMS_PER_BATCH_EVENT = 10;
/** Each item may have a request, a resource and a scope of its own. */
const PARTS_PER_ITEM = 10;

/** The names of a request's three levels, present and former. */
const LEVELS = {
  spans: [['resourceSpans', 'batches'], ['scopeSpans', 'instrumentationLibrarySpans'], 'spans'],
  logs: [['resourceLogs'], ['scopeLogs', 'instrumentationLibraryLogs'], 'logRecords'],
} as const;

/** The spans or log records of one scope, not yet read, with the messages around them. */
export interface Branch {
  signal: keyof typeof LEVELS;
  outer: Message;
  inner: Message;
  items: unknown[];
}

/** A branch whose resource and scope have been read, and are named as they are stored. */
export interface Group extends Pick<Branch, 'signal' | 'items'> {
  resource: JsonObject;
  scope: JsonObject;
}

function tooMany(limits: Limits): Error {
  const problem = `The request holds more than ${ITEMS_PER_BATCH_EVENT} batches' worth of spans or log records`;
  return limitExceeded(limits, 'batchEvents', problem);
}

/** Returns a function to call for each part of an outline. An empty part takes two bytes, and a hundred once read. */
export function outlineCounter(limits: Limits): () => void {
  let parts = 0;
  return () => {
    if (++parts > limits.batchEvents * ITEMS_PER_BATCH_EVENT * PARTS_PER_ITEM) throw tooMany(limits);
    if (parts > limits.otlpBytes / 8) {
      throw limitExceeded(limits, 'otlpBytes', 'The request is too large once decoded');
    }
  };
}

/** The first of a field's present and former names that the message has. */
function nameIn(message: Message, names: readonly string[]): string | undefined {
  return names.find((name) => field(message, name) !== undefined);
}

function listIn(message: Message, names: readonly string[]): unknown[] {
  const name = nameIn(message, names);
  return name ? list(message, name) : [];
}

/** The request in a record, also where a trace store's API has wrapped it; undefined if it holds none. */
export function findRequest(record: unknown): Message | undefined {
  if (!isObject(record) || 'type' in record) return undefined;
  return [record, record.trace, record.result]
    .filter(isObject)
    .find((message) => nameIn(message, [...LEVELS.spans[0], ...LEVELS.logs[0]]));
}

export function attributesOf(message: Message) {
  return {
    attributes: attributes(message),
    dropped_attributes_count: count(message, 'droppedAttributesCount'),
  };
}

/** Throws if the request's outline is wrong. It does not look into the items. */
export function* branchesOf(record: unknown): Generator<Branch> {
  const request = findRequest(record) ?? asMessage(record, 'request');
  for (const signal of ['spans', 'logs'] as const) {
    const [outerNames, innerNames, itemsName] = LEVELS[signal];
    for (const first of listIn(request, outerNames)) {
      const outer = asMessage(first, `${outerNames[0]}[]`);
      for (const second of listIn(outer, innerNames)) {
        const inner = asMessage(second, `${innerNames[0]}[]`);
        yield { signal, outer, inner, items: list(inner, itemsName) };
      }
    }
  }
}

function scopeIn(inner: Message): Message {
  return asMessage(field(inner, 'scope') ?? field(inner, 'instrumentationLibrary'), 'scope');
}

/** A request of one branch with no items. Its list of items comes last, so that text can be written into it. */
export function emptyRequestOf({ signal, outer, inner }: Branch): object {
  const [[outerName], [innerName], itemsName] = LEVELS[signal];
  const scoped = { scope: scopeIn(inner), schemaUrl: field(inner, 'schemaUrl'), [itemsName]: [] };
  const around = { resource: field(outer, 'resource'), schemaUrl: field(outer, 'schemaUrl') };
  return { [outerName]: [{ ...around, [innerName]: [scoped] }] };
}

/** The groups of one request or an array of them. */
export function* readGroups(outline: unknown, limits: Limits): Generator<undefined, Group[]> {
  const groups: Group[] = [];
  let last: { outer: Message; resource: JsonObject; size: number } | undefined;
  let [items, repeated] = [0, 0];
  for (const request of Array.isArray(outline) ? outline : [outline]) {
    for (const { outer, inner, ...branch } of branchesOf(request)) {
      yield;
      if (branch.items.length === 0) continue;
      if (last?.outer !== outer) {
        const resource = compact({
          ...attributesOf(child(outer, 'resource')),
          schema_url: text(outer, 'schemaUrl'),
        });
        last = { outer, resource, size: JSON.stringify(resource).length };
      }
      const library = scopeIn(inner);
      const scope = compact({
        name: text(library, 'name'),
        version: text(library, 'version'),
        ...attributesOf(library),
        schema_url: text(inner, 'schemaUrl'),
      });
      groups.push({ ...branch, resource: last.resource, scope });
      items += branch.items.length;
      repeated += (last.size + JSON.stringify(scope).length) * branch.items.length;
    }
    yield;
  }
  if (items > limits.batchEvents * ITEMS_PER_BATCH_EVENT) throw tooMany(limits);
  // Each span stores its resource, or a retry in another batch would differ. A small request could so fill a disk.
  if (repeated <= limits.otlpBytes * 2) return groups;
  const problem = `The resource and scope attributes, stored with each span, would take ${repeated} bytes`;
  throw limitExceeded(limits, 'otlpBytes', `${problem}, more than twice what a request may`);
}
