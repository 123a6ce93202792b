import { printSchema } from 'graphql';
import { createSchema } from '../schema/schema.js';
import { readOptions } from './options.js';
import type { SchemaOptions } from './schema-options.js';

/** The SDL of a server with these options. It opens no store. */
export function printSchemaOf({ events, extend }: SchemaOptions): string {
  return printSchema(createSchema(readOptions({ ...(events && { events }), ...(extend && { extend }) })));
}
