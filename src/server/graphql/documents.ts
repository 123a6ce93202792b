import {
  type DocumentNode,
  GraphQLError,
  type GraphQLSchema,
  parse,
  print,
  specifiedRules,
  type ValidationRule,
  validate,
} from 'graphql';
import { LRUCache } from 'lru-cache';
import { EventailError } from '../../core/errors.js';
import { type Limits, limitExceeded } from '../../core/limits.js';

const MAX_ERRORS = 20;
const STANDARD_RULES = new Set(specifiedRules);

const texts = new WeakMap<DocumentNode, string>();
/** The documents that have passed the standard rules, and for which schema. */
const validFor = new WeakMap<DocumentNode, GraphQLSchema>();

/** The text of a document. One that a plugin has made or replaced may differ from what its request said. */
export function textOf(document: DocumentNode): string {
  const text = texts.get(document) ?? print(document);
  texts.set(document, text);
  return text;
}

function tooDeep(limits: Limits): EventailError {
  return limitExceeded(limits, 'queryDepth', 'The document is nested too deeply');
}

/**
 * Parses and validates documents within the limits. It stands in for Yoga's cache, which is not bounded by size, and
 * would reuse the verdict of a plugin's rule for another caller.
 */
export class Documents {
  // A parsed document takes some tens of times the size of its text.
  readonly #parsed = new LRUCache<string, DocumentNode>({
    max: 1000,
    maxSize: 500_000,
    sizeCalculation: (_, text) => text.length + 1,
  });

  constructor(private readonly limits: Limits) {}

  readonly parse = (text: string): DocumentNode => {
    const known = this.#parsed.get(text);
    if (known) return known;
    try {
      const document = parse(text, { maxTokens: this.limits.queryTokens });
      texts.set(document, text);
      this.#parsed.set(text, document);
      return document;
    } catch (error) {
      if (error instanceof GraphQLError && error.message.includes('Parsing aborted'))
        throw limitExceeded(this.limits, 'queryTokens', 'The document is too long. Pass data in variables');
      throw error instanceof RangeError ? tooDeep(this.limits) : error;
    }
  };

  /** The standard rules run once for a document. Those that plugins add run every time. */
  readonly validate = (
    schema: GraphQLSchema,
    document: DocumentNode,
    rules: readonly ValidationRule[] = [],
  ): readonly GraphQLError[] => {
    if (validFor.get(document) !== schema) {
      const errors = this.#check(schema, document, specifiedRules);
      if (errors.length > 0) return errors;
      validFor.set(document, schema);
    }
    const added = rules.filter((rule) => !STANDARD_RULES.has(rule));
    return added.length > 0 ? this.#check(schema, document, added) : [];
  };

  #check(schema: GraphQLSchema, document: DocumentNode, rules: readonly ValidationRule[]) {
    let errors: readonly GraphQLError[];
    try {
      errors = validate(schema, document, rules, { maxErrors: MAX_ERRORS });
    } catch (error) {
      throw error instanceof RangeError ? tooDeep(this.limits) : error;
    }
    // graphql-js has bounds of its own on how long validation may take, and tells of them only in words.
    if (/^(?:Validation aborted|Maximum fragment reuse)/.test(errors[0]?.message ?? '')) {
      const message = 'The document repeats fields or fragments too often to be checked.';
      throw new EventailError('LIMIT_EXCEEDED', message, { limit: 'queryCost' });
    }
    return errors;
  }
}
