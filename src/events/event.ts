import type { JsonObject } from '../core/json.js';
import type { CATALOG, EventType, FIELDS, FieldName, FieldValues } from './catalog.js';

type CamelCase<Name extends string> = Name extends `${infer Head}_${infer Tail}`
  ? `${Head}${Capitalize<CamelCase<Tail>>}`
  : Name;
type FieldOf<Type extends EventType> = (typeof CATALOG)[Type]['fields'][number];
type KindOf<Field extends FieldName> = (typeof FIELDS)[Field][0];
type InputOf<Field extends FieldName> =
  KindOf<Field> extends 'json' ? unknown : FieldValues[KindOf<Field>] | null | undefined;

/** Any event type. The catalog's are offered as completions. */
export type AnyType = EventType | (string & Record<never, never>);

/** A type's catalog fields in camel case, as handlers read them. A custom type's payload is its details. */
export type Payload<Type extends string> = Type extends EventType
  ? { [Field in FieldOf<Type> as CamelCase<Field>]: FieldValues[KindOf<Field>] | null }
  : JsonObject;

/** What may be sent as `details`: the type's fields in either spelling, and any other key. */
export type DetailsInput<Type extends string> = Record<string, unknown> &
  (Type extends EventType
    ? { [Field in FieldOf<Type> as Field | CamelCase<Field>]?: InputOf<Field> }
    : unknown);

/** An event as a producer submits it. */
export interface EventInput<Type extends string = string> {
  type: Type;
  /** Makes retries safe. Default: a new UUIDv7. */
  id?: string | null;
  /** ISO 8601 text, a `Date`, an epoch number or a monotonic clock reading. Default: now. */
  timestamp?: string | number | Date | null;
  agentName?: string | null;
  runId?: string | null;
  threadId?: string | null;
  parentEventId?: string | null;
  details?: DetailsInput<Type> | null;
  metadata?: Record<string, unknown> | null;
}

/** A zod object, by the part of Standard Schema that tells what it takes. So the client's types need no zod. */
interface DetailsSchema {
  readonly '~standard': { readonly types?: { readonly input: object } | undefined };
}

/** A server's own event types: for each name, the zod object that its `details` must fit. */
export type EventSchemas = Record<string, DetailsSchema>;

type InputOfSchema<Schema extends DetailsSchema> = NonNullable<Schema['~standard']['types']>['input'];

/** `details` may be left out if none of its fields is required. */
type WithDetails<Details> =
  Record<never, never> extends Details ? { details?: Details } : { details: Details };

/** An event of one of a server's own types, as a producer submits it. */
export type OwnEventInput<Events extends EventSchemas, Type extends keyof Events & string> = Omit<
  EventInput<Type>,
  'details'
> &
  WithDetails<InputOfSchema<Events[Type]>>;

/** Everything of an event but its body. */
export interface Envelope<Type extends string = string> {
  id: string;
  type: Type;
  /** Microseconds since 1970, UTC. */
  timestamp: number;
  agentName: string | null;
  runId: string | null;
  threadId: string | null;
  parentEventId: string | null;
}

export interface Body {
  details: JsonObject;
  metadata: JsonObject;
}

/** A valid event, with its defaults filled in. */
export interface AgentEvent<Type extends string = string> extends Envelope<Type>, Body {}

/** An event as a handler receives it. */
export interface TypedEvent<Type extends string = string> extends AgentEvent<Type> {
  payload: Payload<Type>;
}
