import { z } from 'zod';
import type { EventSchemas } from '../events/event.js';
import { readOwnTypes } from '../events/own-types.js';
import type { Extend } from '../schema/extension.js';

/** The options that shape the GraphQL schema. */
export interface SchemaOptions {
  /** Your own event types: for each name, a zod object that its `details` must fit. */
  events?: EventSchemas;
  /** Adds your own types and fields, with Pothos. */
  extend?: Extend;
}

export const SCHEMA_OPTIONS = {
  events: z.record(z.string(), z.unknown()).default({}).transform(readOwnTypes),
  extend: z.custom<Extend>((value) => typeof value === 'function', 'must be a function').optional(),
};
