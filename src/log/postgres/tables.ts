import pg from 'pg';

/** The names of a store's tables, as a statement spells them. */
export type Tables = Record<'log' | 'rows' | 'blobs' | 'meta', string>;

/**
 * Projects share connections, so each statement names its project's schema.
 * @param schema Null for the store that the connection's search path leads to.
 */
export function tablesIn(schema: string | null): Tables {
  const start = schema === null ? 'eventail_' : `${pg.escapeIdentifier(schema)}.eventail_`;
  return { log: `${start}log`, rows: `${start}rows`, blobs: `${start}blobs`, meta: `${start}meta` };
}
