import { quote } from '../../core/errors.js';
import type { RunFilter, RunOfRowFragment, TableUsageFragment } from '../generated/graphql.js';

/** A `time` is the server's text, in UTC. */
export type ColumnType = 'text' | 'integer' | 'number' | 'time' | 'json';

export interface Column {
  name: string;
  type: ColumnType;
}

export interface Table {
  columns: Column[];
  /** The rows, some at a time. Each has a cell for each column, which is null if nothing is known. */
  batches: AsyncIterable<unknown[][]>;
}

export interface TableOptions {
  filter: RunFilter;
  /** Whether to add the columns of what was said. */
  full: boolean;
  /** The labels that get a column of their own. */
  labelKeys: string[];
  /** The only columns that are wanted, in their order. */
  columns: string[] | undefined;
}

/** A column's name and type, and how its cell is read from an item. */
export type Field<Item> = [name: string, type: ColumnType, read: (item: Item) => unknown];

/**
 * @param content The fields of what was said, which are left out unless they are asked for.
 * @param readItems Is told whether any of those is wanted.
 */
export function tableOf<Item>(
  { full, columns }: TableOptions,
  plain: Field<Item>[],
  content: Field<Item>[],
  readItems: (full: boolean) => AsyncIterable<Item[]>,
): Table {
  const all = [...plain, ...content];
  const named = (wanted: string) => {
    const field = all.find(([name]) => name === wanted);
    if (field) return field;
    throw new Error(
      `There is no column ${quote(wanted)}. The columns are ${all.map(([name]) => name).join(', ')}.`,
    );
  };
  const fields = columns?.map(named) ?? (full ? all : plain);
  async function* batches() {
    for await (const some of readItems(fields.some((field) => content.includes(field))))
      yield some.map((item) => fields.map(([, , read]) => read(item) ?? null));
  }
  return { columns: fields.map(([name, type]) => ({ name, type })), batches: batches() };
}

export type Usage = TableUsageFragment;

/** The name of each measure's column. */
export const MEASURES = [
  ['inputTokens', 'input_tokens', 'integer'],
  ['outputTokens', 'output_tokens', 'integer'],
  ['totalTokens', 'total_tokens', 'integer'],
  ['cachedInputTokens', 'cached_input_tokens', 'integer'],
  ['cacheWriteTokens', 'cache_write_tokens', 'integer'],
  ['reasoningTokens', 'reasoning_tokens', 'integer'],
  ['cost', 'cost', 'number'],
  ['estimatedCost', 'estimated_cost', 'number'],
] as const;

export function usageFields<Item>(prefix: string, usageOf: (item: Item) => Usage | undefined): Field<Item>[] {
  return MEASURES.map(([measure, name, type]) => [prefix + name, type, (item) => usageOf(item)?.[measure]]);
}

export const LABEL_PREFIX = 'label_';

/** What every table tells of a row's run, beside its id. */
export function runFields({ labelKeys }: TableOptions): Field<{ run: RunOfRowFragment }>[] {
  const labelField = (key: string): Field<{ run: RunOfRowFragment }> => [
    LABEL_PREFIX + key,
    'text',
    ({ run }) => (Object.hasOwn(run.labels, key) ? run.labels[key] : null),
  ];
  return [
    ['parent_run_id', 'text', ({ run }) => run.parentRun?.id],
    ['thread_id', 'text', ({ run }) => run.threadId],
    ['labels', 'json', ({ run }) => run.labels],
    ...labelKeys.map(labelField),
  ];
}
