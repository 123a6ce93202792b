import type { JsonObject } from '../../core/json.js';
import type { Outcome } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import type { Measure, Usage } from '../usage.js';
import { dig, nameOf, objectOf, type Value } from '../values.js';

export const TRACE_KINDS = ['agent', 'tool', 'model', 'operation'] as const;
export type TraceKind = (typeof TRACE_KINDS)[number];

/** Where a value may be found: the key of an attribute, or a function that works it out. */
export type Source = string | ((span: TraceSpan, kind: TraceKind) => Value);

/** `tier` is the service tier that served a model call, and `askedTier` the one that was asked for. */
// biome-ignore format: a line for each would say no more
const NAME_FIELDS = [
  'agent', 'thread', 'tool', 'operation', 'callId', 'model', 'responseModel', 'responseId', 'provider', 'tier',
  'askedTier', 'user', 'service', 'release', 'environment',
] as const;
export type NameField = (typeof NAME_FIELDS)[number];

/** An attribute that is named for one of these is parsed if it is JSON text. */
const CONTENT_FIELDS = ['system', 'input', 'output', 'arguments', 'result'] as const;
export type ContentField = (typeof CONTENT_FIELDS)[number];

/** `settings` are objects that hold some, among whatever else. The others are the value itself. */
const OTHER_FIELDS = ['settings', 'tools', 'finishReason', 'firstTokenMs', 'tags'] as const;

export const FIELDS = [...NAME_FIELDS, ...CONTENT_FIELDS, ...OTHER_FIELDS];
export type Field = (typeof FIELDS)[number];

/**
 * How one producer spells what Eventail reads. Several may recognise one span, as when a framework uses a
 * convention and adds to it. For each value they are asked in the order of the list, and the first answer is taken.
 */
export interface Producer {
  recognizes(span: TraceSpan): boolean;
  /**
   * Whether it knows what a span that it recognises is. Default: it does. A span that no producer knows is also
   * read by the fallback, and its library is reported if that makes nothing of it.
   */
  knows?(span: TraceSpan): boolean;
  kind?(span: TraceSpan): TraceKind | undefined;
  sources: Partial<Record<Field, Source[]>>;
  /** What a span was given and gave back as it was recorded, if `input` and `output` give only a part of that. */
  recorded?: { input?: Source[]; output?: Source[] };
  /** The beginning of an input whose end an attribute limit cut off. It is shown, and gives no title. */
  partialInput?(span: TraceSpan): Value;
  /** The data of a file that the producer sent apart from its message: null if it is missing, and undefined for any other URI. */
  fileAt?(span: TraceSpan, uri: string): string | null | undefined;
  /** The attributes that hold each figure. */
  usage?: Partial<Record<Measure, string[]>>;
  /** A model call's usage, where it is kept in one object. It gives the figures that no attribute does. */
  responseUsage?(span: TraceSpan): Usage;
  /** Corrects the usage that was read, whichever producer's attributes gave it. */
  correctUsage?(usage: Usage, span: TraceSpan, kind: TraceKind): Usage;
  /** How the span ended, where the producer says so in its own attributes. */
  outcome?(span: TraceSpan, kind: TraceKind): Outcome | undefined;
  /** Whether the span is work that is not for the run's user, such as a guardrail. */
  isInternal?(span: TraceSpan, kind: TraceKind): boolean;
  /** Whether the span's work needs model calls. If none is traced inside it, its library is reported as unread. */
  needsModel?(span: TraceSpan, kind: TraceKind): boolean;
  /** Whether the application asked for the call's text as a stream. */
  streams?(span: TraceSpan): boolean;
  /** The metadata that the application attached, which becomes labels. */
  metadata?(span: TraceSpan): JsonObject;
  /** Keys of the metadata that the framework adds for its own use. */
  plumbing?: RegExp;
  /** Keys that it adds only to a model call's metadata. The application's own of that name are on the spans around it too. */
  modelPlumbing?(span: TraceSpan, key: string): boolean;
  /** Content that the producer records on the span around this one. */
  fromParent?(span: TraceSpan, parent: TraceSpan, kind: TraceKind): { output?: Value; arguments?: Value };
}

/** A producer in the option `conventions`. */
export interface Convention extends Partial<Producer> {
  recognizes: Producer['recognizes'];
  /** Change it to have stored runs read again after a change that is not in the text of its functions. */
  version?: string | number;
}

/** An `isInternal` for a producer that names the kind of each span in an attribute. */
export function checksUnder(key: string): (span: TraceSpan) => boolean {
  return (span) => /^(?:guardrail|evaluator)$/i.test(nameOf(span.json(key)) ?? '');
}

/** A source for what lies at a path inside an attribute of JSON text. */
export function inside(key: string, ...path: (string | number)[]): Source {
  return (span) => dig(span.json(key), ...path);
}

/** {@link inside} for a key that few spans have. It parses only a text that has the key somewhere. */
export function seldomInside(key: string, name: string): Source {
  return (span) => {
    const given = span.get(key);
    return typeof given === 'string' && !given.includes(name) ? undefined : dig(span.json(key), name);
  };
}

/** A source that counts only on spans of one kind. */
export function on(kind: TraceKind, source: Source): Source {
  return (span, actual) => {
    if (actual !== kind) return undefined;
    return typeof source === 'string' ? span.json(source) : source(span, actual);
  };
}

/** A source of `arguments` for a decorator that records a function's call as `{ args, kwargs }`. */
export function callArguments(key: string): Source {
  return (span) => {
    const call = span.json(key);
    const [args, kwargs] = [dig(call, 'args'), objectOf(dig(call, 'kwargs'))];
    if (!Array.isArray(args) || dig(call, 'kwargs') === undefined) return call;
    if (args.length === 0) return kwargs;
    return Object.keys(kwargs).length > 0 ? call : args.length === 1 ? args[0] : args;
  };
}

/** A source of `firstTokenMs` for an attribute that holds a date. */
export function msUntilDate(key: string): Source {
  return (span) => {
    const date = span.json(key);
    return typeof date === 'string' ? span.msUntil(Date.parse(date) * 1e6) : undefined;
  };
}
