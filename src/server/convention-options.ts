import { z } from 'zod';
import { ALL_MEASURES, FIELDS, type Producer } from '../conventions/index.js';

const aFunction = z.custom((value) => typeof value === 'function', 'must be a function');
const sources = z.array(z.union([z.string().min(1), aFunction], "must be an attribute's key, or a function"));

/** An object that has some of these keys, and no others. */
function someOf(keys: readonly string[], value: z.ZodType) {
  return z.strictObject(Object.fromEntries(keys.map((key) => [key, value.optional()])));
}

const FUNCTIONS =
  'knows kind partialInput fileAt responseUsage correctUsage outcome isInternal streams metadata modelPlumbing fromParent';

/** The check of the option `conventions`. */
export const CONVENTIONS: z.ZodType<Producer[]> = z
  .array(
    someOf(FUNCTIONS.split(' '), aFunction).extend({
      recognizes: aFunction,
      sources: someOf(FIELDS, sources).default({}),
      recorded: someOf(['input', 'output'], sources).optional(),
      usage: someOf(ALL_MEASURES, z.array(z.string().min(1))).optional(),
      plumbing: z.instanceof(RegExp).optional(),
      version: z.union([z.string(), z.number()]).optional(),
    }),
  )
  .transform((producers) => producers as unknown as Producer[])
  .default([]);
