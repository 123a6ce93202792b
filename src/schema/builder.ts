import SchemaBuilder, { type ObjectRef } from '@pothos/core';
import type { Context } from './context.js';

export interface Types {
  Context: Context;
  DefaultFieldNullability: false;
  Scalars: {
    ID: { Input: string; Output: string };
    /** Microseconds since 1970. */
    DateTime: { Input: number; Output: number };
    TimestampInput: { Input: unknown; Output: unknown };
    JSON: { Input: unknown; Output: unknown };
    Labels: { Input: Record<string, string>; Output: Record<string, string> };
    SafeInt: { Input: number; Output: number };
    Cursor: { Input: string; Output: string };
  };
}

export type SchemaTypes = PothosSchemaTypes.ExtendDefaultTypes<Types>;
export type Builder = PothosSchemaTypes.SchemaBuilder<SchemaTypes>;
/** An object type whose resolvers are given a `Shape`. */
export type Ref<Shape> = ObjectRef<SchemaTypes, Shape>;

export function createBuilder(): Builder {
  return new SchemaBuilder<Types>({ defaultFieldNullability: false });
}
