import { isDeepStrictEqual } from 'node:util';
import { badInput, quote } from '../core/errors.js';
import { isObject, type JsonObject } from '../core/json.js';
import type { Body } from './event.js';
import { shortName } from './short-name.js';

/** Fields combine with AND. A null, an empty string or an empty list does not filter. */
export interface EventFilter {
  /** Any of: an exact type, `*`, or a glob such as `tool_*`. */
  types?: readonly string[] | null | undefined;
  excludeTypes?: readonly string[] | null | undefined;
  agentName?: string | null | undefined;
  runId?: string | null | undefined;
  threadId?: string | null | undefined;
  toolName?: string | null | undefined;
  /** Inclusive, in microseconds since 1970. */
  since?: number | null | undefined;
  /** Exclusive. */
  until?: number | null | undefined;
  /** Each given key equals the event's. */
  metadata?: unknown;
  /** A part of its content, such as a value in its details. `conventions/search.ts` has the rule. */
  text?: string | null | undefined;
}

/** A filter made ready for matching. Queries and subscriptions both use it, so they agree. */
export interface CompiledFilter {
  /** The types and globs that were asked for; empty if any type will do. */
  types: readonly string[];
  /** Null if every type passes. */
  matchesType: ((type: string) => boolean) | null;
  agentName: string | null;
  runId: string | null;
  threadId: string | null;
  toolName: string | null;
  since: number;
  until: number;
  /** The metadata that was asked for, which `matchesBody` tests. */
  metadata: JsonObject;
  /** A folded text that every match has in its stored body. */
  needle: string | null;
  /** Null if the filter reads no bodies. */
  matchesBody: ((body: Body, type: string) => boolean) | null;
}

/** `*` stands for any text. Searching for each part in turn takes linear time, unlike a regular expression. */
export function globMatcher(glob: string): (type: string) => boolean {
  const [first = '', ...parts] = glob.split(/\*+/);
  const last = parts.pop();
  if (last === undefined) return (type) => type === glob;
  return (type) => {
    if (!type.startsWith(first)) return false;
    let at = first.length;
    for (const part of parts) {
      at = type.indexOf(part, at);
      if (at < 0) return false;
      at += part.length;
    }
    return type.length - last.length >= at && type.endsWith(last);
  };
}

/** A subscription's globs are tried at every commit. */
const MAX_PATTERNS = 1000;

function anyOf(patterns: EventFilter['types']): ((type: string) => boolean) | null {
  const given = patterns?.filter(Boolean) ?? [];
  if (given.length === 0) return null;
  if (given.length > MAX_PATTERNS)
    throw badInput(`A filter takes at most ${MAX_PATTERNS} types, not ${given.length}.`);
  const exact = new Set(given);
  const globs = [...exact].filter((pattern) => pattern.includes('*')).map(globMatcher);
  return (type) => exact.has(type) || globs.some((matches) => matches(type));
}

/** Null if `wanted` asks for nothing. */
export function metadataMatcher(wanted: unknown): ((metadata: JsonObject) => boolean) | null {
  if (wanted == null) return null;
  if (!isObject(wanted)) throw badInput(`The "metadata" filter must be a JSON object, not ${quote(wanted)}.`);
  // The round trip gives objects from GraphQL literals the prototype that stored ones have.
  const entries = Object.entries(JSON.parse(JSON.stringify(wanted)) as JsonObject);
  if (entries.length === 0) return null;
  return (metadata) => entries.every(([key, value]) => isDeepStrictEqual(metadata[key], value));
}

/** What an event's text is depends on its producer, so a filter that may have a `text` takes `compileSearch`. */
export function compileFilter(
  filter: (EventFilter & { text?: undefined }) | null | undefined,
): CompiledFilter {
  const included = anyOf(filter?.types);
  const excluded = anyOf(filter?.excludeTypes);
  const matchesMetadata = metadataMatcher(filter?.metadata);
  return {
    types: filter?.types?.filter(Boolean) ?? [],
    metadata: (filter?.metadata ?? {}) as JsonObject,
    matchesType: excluded ? (type) => (!included || included(type)) && !excluded(type) : included,
    agentName: filter?.agentName || null,
    runId: filter?.runId || null,
    threadId: filter?.threadId || null,
    toolName: filter?.toolName ? shortName(filter.toolName) : null,
    since: filter?.since ?? Number.NEGATIVE_INFINITY,
    until: filter?.until ?? Number.POSITIVE_INFINITY,
    needle: null,
    matchesBody: matchesMetadata && (({ metadata }) => matchesMetadata(metadata)),
  };
}
