import { z } from 'zod';
import { badInput, EventailError, quote } from '../core/errors.js';
import type { JsonObject } from '../core/json.js';
import { CATALOG, payloadTypeName } from './catalog.js';
import { fieldsOf, GRAPHQL_NAME, type PayloadField } from './own-fields.js';

/** An event type that the server's owner has declared, beside those of the catalog. */
export class OwnType {
  /** Its member of the `EventPayload` union: `refund_issued` is `RefundIssuedEvent`. */
  readonly payloadName: string;
  readonly description: string | undefined;
  readonly fields: readonly PayloadField[];
  /** The fields of one event share one parse of its details. */
  readonly #payloads = new WeakMap<JsonObject, JsonObject | null>();

  constructor(
    readonly type: string,
    private readonly schema: z.core.$ZodObject,
  ) {
    const words = `${type}_event`.split(/[_.:/-]+/);
    this.payloadName = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
    if (!type || !GRAPHQL_NAME.test(this.payloadName)) {
      throw badInput(
        `events.${type}: GraphQL cannot name this type. Begin with a letter, and join words by "_", ".", ":", "/" or "-".`,
      );
    }
    this.description = z.globalRegistry.get(schema)?.description;
    this.fields = fieldsOf(schema, `events.${type}`);
  }

  /** Throws, and names the field, unless the details fit. */
  check(details: JsonObject): void {
    const [issue] = this.#parse(details).error?.issues ?? [];
    if (!issue) return;
    const place = quote(z.core.toDotPath(['details', ...issue.path]));
    throw badInput(`${place} of ${this.type} does not fit its type. ${issue.message.replace(/\.$/, '')}.`);
  }

  /** The details as the zod object gives them, with its defaults. Null if they do not fit. */
  read(details: JsonObject): JsonObject | null {
    let payload = this.#payloads.get(details);
    if (payload === undefined) {
      try {
        payload = (this.#parse(details).data as JsonObject | undefined) ?? null;
      } catch {
        // The details were stored under other rules, and one of today's checks throws on them.
        payload = null;
      }
      this.#payloads.set(details, payload);
    }
    return payload;
  }

  /** As with the catalog's fields, a key may be sent in camel case. */
  #parse(details: JsonObject) {
    const respelled = { ...details };
    for (const { key, name } of this.fields) {
      if (Object.hasOwn(details, key) || !Object.hasOwn(details, name)) continue;
      respelled[key] = details[name] ?? null;
      delete respelled[name];
    }
    try {
      return z.safeParse(this.schema, respelled);
    } catch (error) {
      const problem =
        error instanceof z.core.$ZodAsyncError ? 'is asynchronous, which none may be' : 'threw on this event';
      throw new EventailError('INTERNAL_SERVER_ERROR', `A check of the type ${this.type} ${problem}.`);
    }
  }
}

/** A server's own event types, by their names. */
export type OwnTypes = ReadonlyMap<string, OwnType>;

/** Reads the option `events`. It throws, and names the type or field, if one cannot join the schema. */
export function readOwnTypes(schemas: Record<string, unknown>): OwnTypes {
  const owners = new Map(
    Object.keys(CATALOG).map((type) => [payloadTypeName(type), `the built-in type ${type}`]),
  ).set('CustomEvent', 'the payload of undeclared types');
  const types = new Map<string, OwnType>();
  for (const [type, schema] of Object.entries(schemas)) {
    if (!(schema instanceof z.core.$ZodObject))
      throw badInput(`events.${type}: must be an object of zod 4, such as z.object({ id: z.string() }).`);
    const own = new OwnType(type, schema);
    const owner = owners.get(own.payloadName);
    if (owner) throw badInput(`events.${type}: clashes with ${owner}, since both are ${own.payloadName}.`);
    owners.set(own.payloadName, `events.${type}`);
    types.set(type, own);
  }
  return types;
}
