import { type DocumentNode, GraphQLError, parse, validate } from 'graphql';
import { LRUCache } from 'lru-cache';
import { EventailError } from '../../core/errors.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { schema } from '../../schema/schema.js';

/** Parses and validates documents, and remembers the valid ones. */
export class Documents {
  // A parsed document takes some tens of times the size of its text.
  readonly #valid = new LRUCache<string, DocumentNode>({
    max: 1000,
    maxSize: 500_000,
    sizeCalculation: (_, text) => text.length + 1,
  });

  constructor(private readonly limits: Limits) {}

  /** A valid document, or what is wrong with it. */
  read(text: string): DocumentNode | readonly unknown[] {
    const known = this.#valid.get(text);
    if (known) return known;
    try {
      const document = parse(text, { maxTokens: this.limits.queryTokens });
      const errors = validate(schema, document, undefined, { maxErrors: 20 });
      // graphql-js has bounds of its own on how long validation may take, and tells of them only in words.
      if (/^(?:Validation aborted|Maximum fragment reuse)/.test(errors[0]?.message ?? '')) {
        return [
          new EventailError(
            'LIMIT_EXCEEDED',
            'The document repeats fields or fragments too often to be checked.',
            { limit: 'queryCost' },
          ),
        ];
      }
      if (errors.length > 0) return errors;
      this.#valid.set(text, document);
      return document;
    } catch (error) {
      if (error instanceof RangeError)
        return [limitExceeded(this.limits, 'queryDepth', 'The document is nested too deeply')];
      if (error instanceof GraphQLError && error.message.includes('Parsing aborted')) {
        return [
          limitExceeded(this.limits, 'queryTokens', 'The document is too long. Pass data in variables'),
        ];
      }
      return [error];
    }
  }
}
