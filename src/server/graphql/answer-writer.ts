import {
  GraphQLEnumType,
  type GraphQLError,
  GraphQLList,
  GraphQLNonNull,
  GraphQLObjectType,
  type GraphQLOutputType,
  GraphQLScalarType,
  locatedError,
} from 'graphql';
import type { JsonValue } from '../../core/json.js';
import { isLargeValue, writeJson } from '../../core/large-values.js';
import { type Pacer, paced } from '../../core/pacer.js';
import { cancelled } from '../../core/reservation.js';
import type { EventRecord } from '../../event-system/index.js';
import { Erased } from '../../schema/body-loader.js';
import { andThen, type Context } from '../../schema/context.js';
import { type FieldPlan, isPresent } from './field-plans.js';
import { concat, type JsonText } from './json-text.js';
import { asPromiseOrValue, itemsOf, memberOf } from './resolved-values.js';

/** This many items of a list may wait together, so that their bodies are read together, up to this many bytes. */
const WINDOW_ITEMS = 200;
const WINDOW_BYTES = 1024 * 1024;
const MAX_ERRORS = 100;

type Written = JsonText | Promise<JsonText>;
type Path = { readonly prev: Path; readonly key: string | number } | undefined;

/**
 * Executes an operation straight into JSON text. graphql-js would build the whole result in one turn of the event
 * loop, and hold all of its bodies until the end. This pauses between fields, counts what it writes, and drops each
 * body once it is written. Errors become nulls as the GraphQL specification says.
 */
export class AnswerWriter {
  /** The errors that were turned into nulls. */
  readonly errors: GraphQLError[] = [];

  constructor(
    private readonly context: Context,
    private readonly pacer: Pacer,
  ) {}

  /** An object's fields, one after another, from the one at `from`. It throws if the object cannot be given. */
  object(
    fields: readonly FieldPlan[],
    source: unknown,
    path?: Path,
    start: JsonText = '{',
    from = 0,
  ): Written {
    let text = start;
    for (let index = from; index < fields.length; index++) {
      const field = fields[index] as FieldPlan;
      const wait = this.#wait();
      if (wait) return wait.then(() => this.object(fields, source, path, text, index));
      this.context.cost.countField(field.cost);
      this.context.cost.countOutput(field.label.length);
      const value = this.#place(field.info.returnType, field, source, { prev: path, key: field.key }, false);
      text = concat(text, field.label);
      if (value instanceof Promise)
        return value.then((json) => this.object(fields, source, path, concat(text, json), index + 1));
      text = concat(text, value);
    }
    return concat(text, '}');
  }

  #wait(): Promise<void> | undefined {
    const { cost, signal, operation } = this.context;
    const wait = cost.reserve() ?? this.pacer.pause();
    // A mutation is carried out even if its client has left.
    if (wait && signal?.aborted && operation.isQuery) {
      wait.catch(() => {});
      throw cancelled();
    }
    return wait;
  }

  /** Writes a field of `source`, or else `source` as an item of a list. An item that was erased gives no text. */
  #place(type: GraphQLOutputType, field: FieldPlan, source: unknown, path: Path, isItem: boolean): Written {
    try {
      const value = isItem ? source : asPromiseOrValue(field.resolve(source, this.context, path));
      const json =
        value instanceof Promise
          ? value.then((settled) => this.#value(type, field, settled, path))
          : this.#value(type, field, value, path);
      return json instanceof Promise
        ? json.catch((error) => this.#recover(error, type, field, path, isItem))
        : json;
    } catch (error) {
      return this.#recover(error, type, field, path, isItem);
    }
  }

  #recover(error: unknown, type: GraphQLOutputType, field: FieldPlan, path: Path, isItem: boolean): string {
    if (this.context.cost.exceeded) throw error;
    if (error instanceof Erased && isItem) return '';
    const failure =
      error instanceof Erased ? error : locatedError(error, field.info.fieldNodes, keysOf(path));
    if (type instanceof GraphQLNonNull) throw failure;
    if (!(failure instanceof Erased) && this.errors.length < MAX_ERRORS) this.errors.push(failure);
    return 'null';
  }

  #value(declared: GraphQLOutputType, field: FieldPlan, value: unknown, path: Path): Written {
    if (!isPresent(value, declared instanceof GraphQLNonNull, field)) return 'null';
    const type = declared instanceof GraphQLNonNull ? declared.ofType : declared;
    if (type instanceof GraphQLScalarType || type instanceof GraphQLEnumType)
      return this.#leaf(type.serialize(value));
    if (type instanceof GraphQLList) {
      const items = itemsOf(value, field.info);
      if (field.readsBodies)
        this.context.cost.expectBodies(
          (items as (Partial<EventRecord> | null)[]).reduce((sum, item) => sum + (item?.bodyBytes ?? 0), 0),
        );
      return this.#list(type.ofType, field, items, path, '', 0);
    }
    // A body is kept on its record. The page holds its records to the end, so bodies are put on copies.
    if (type instanceof GraphQLObjectType)
      return this.object(field.below(type), field.readsBodies ? { ...(value as object) } : value, path);
    return andThen(memberOf(type, value, this.context, field.info), (member) =>
      this.object(field.below(member), value, path),
    ) as Written;
  }

  #leaf(value: unknown): Written {
    if (isLargeValue(value)) return paced(this.#largeLeaf(value as JsonValue), this.pacer);
    return this.#counted(JSON.stringify(value));
  }

  *#largeLeaf(value: JsonValue): Generator<undefined, JsonText> {
    let text: JsonText = '';
    yield* writeJson(value, (piece) => {
      text = concat(text, this.#counted(piece));
    });
    return text;
  }

  #counted(json: string): string {
    this.context.cost.countOutput(json.length > 256 ? Buffer.byteLength(json) : json.length);
    return json;
  }

  /** The items from `from` on, added to `start`, which holds those before. */
  #list(
    type: GraphQLOutputType,
    field: FieldPlan,
    items: unknown[],
    path: Path,
    start: JsonText,
    from: number,
  ): Written {
    let text = start;
    const add = (item: JsonText) => {
      if (item !== '') text = concat(concat(text, text === '' ? '[' : ','), item);
    };
    const window: Written[] = [];
    let index = from;
    try {
      while (index < items.length && window.length < WINDOW_ITEMS) {
        const item = this.#place(type, field, items[index], { prev: path, key: index++ }, true);
        if (window.length === 0 && !(item instanceof Promise)) add(item);
        else window.push(item);
        if (window.length > 0 && (this.context.bodies.pendingBytes > WINDOW_BYTES || this.pacer.pause()))
          break;
      }
    } catch (error) {
      if (window.length === 0) throw error;
      window.push(Promise.reject(error));
    }
    if (window.length === 0) return text === '' ? '[]' : concat(text, ']');
    return Promise.all(window).then((written) => {
      for (const item of written) add(item);
      return this.#list(type, field, items, path, text, index);
    });
  }
}

function keysOf(path: Path): (string | number)[] {
  return path ? [...keysOf(path.prev), path.key] : [];
}
