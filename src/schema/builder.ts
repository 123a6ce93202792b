import SchemaBuilder from '@pothos/core';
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

export const builder = new SchemaBuilder<Types>({ defaultFieldNullability: false });
