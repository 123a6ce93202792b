import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { extname, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Command, Option } from 'commander';
import { ClientError } from '../../client/index.js';
import { quote } from '../../core/errors.js';
import { printable } from '../../render/terminal.js';
import {
  causeOf,
  type EndpointFlags,
  type EventsEndpoint,
  refusalOf,
  withEndpoint,
  withEndpointOptions,
} from '../events-endpoint.js';
import { filled, repeated } from '../flag-values.js';
import { type FilterFlags, filterOf, withFilterOptions } from '../runs/filter-flags.js';
import { FORMATS, type Format } from '../tables/formats.js';
import { withRemarks } from '../tables/remarks.js';
import { TABLES } from '../tables/tables.js';

interface TableFlags extends FilterFlags {
  table?: keyof typeof TABLES;
  format?: Format;
  full?: boolean;
  labelColumn?: string[];
  columns?: string[];
}

interface Flags extends EndpointFlags, TableFlags {
  runId?: string;
  output?: string;
}

/** Reads what is to be written. */
type Source = (endpoint: EventsEndpoint) => Promise<AsyncIterable<Uint8Array>>;

/** JSON leaves some control characters bare. Their escapes mean the same, and a terminal obeys none of them. */
async function* forTerminal(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks)
    yield decoder.decode(chunk, { stream: true }).replace(/[^\n]+/g, printable);
}

/** The file is often the last backup, so it is replaced only once all is on disk. */
async function writeFile(body: AsyncIterable<Uint8Array>, output: string): Promise<void> {
  const existing = await stat(output).catch(() => undefined);
  // A device or a named pipe cannot be replaced.
  if (existing && !existing.isFile()) return pipeline(body, createWriteStream(output));
  const path = existing ? await realpath(output) : output;
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  try {
    await pipeline(body, createWriteStream(partial, { flags: 'wx', mode: 0o600, flush: true }));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

async function write(body: AsyncIterable<Uint8Array>, output: string | undefined): Promise<void> {
  try {
    if (output) await writeFile(body, output);
    else await pipeline(process.stdout.isTTY ? forTerminal(body) : body, process.stdout);
  } catch (error) {
    // A reader such as `head` has seen enough.
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return;
    const cause = error instanceof ClientError ? error.message : causeOf(error);
    throw new Error(`The export is incomplete: ${cause.replace(/\.$/, '')}.`);
  }
}

function events(runId: string | undefined): Source {
  return async (endpoint) => {
    const response = await endpoint.request({ runId }, undefined, async (answer) => answer);
    if (!response.ok || !response.headers.get('content-type')?.startsWith('application/x-ndjson')) {
      throw new Error(refusalOf({ status: response.status, text: await response.text() }));
    }
    return response.body as unknown as AsyncIterable<Uint8Array>;
  };
}

const names = (text: string) => [...new Set(text.split(',').map((name) => name.trim()))];

/** Undefined if the file's ending names no format. */
function formatOf(output = ''): Format | undefined {
  const ending = extname(output).slice(1).toLowerCase();
  if (['', 'json', 'ndjson'].includes(ending)) return 'jsonl';
  return Object.hasOwn(FORMATS, ending) ? (ending as Format) : undefined;
}

function sourceOf({
  runId,
  output,
  table,
  format,
  full,
  labelColumn,
  columns,
  ...filterFlags
}: Omit<Flags, keyof EndpointFlags>): Source {
  const chosen = format ?? formatOf(output);
  if (!table) {
    if (chosen && chosen !== 'jsonl')
      throw new Error(`Events are written as JSON Lines. For ${chosen}, add --table runs, spans or scores.`);
    if ([full, labelColumn, columns, ...Object.values(filterFlags)].some((value) => value !== undefined))
      throw new Error('Filters and columns need --table. Events take only --run-id.');
    return events(runId);
  }
  if (!chosen)
    throw new Error(
      `The ending of ${quote(output)} names no format. Use .jsonl, .csv or .parquet, or give --format.`,
    );
  if (chosen === 'parquet' && !output && process.stdout.isTTY)
    throw new Error('Parquet is not text. Give --output, or a pipe.');
  const filter = filterOf({ id: runId, ...filterFlags });
  const options = { filter, full: full ?? false, labelKeys: [...new Set(labelColumn)], columns };
  const say = (remark: string) => console.error(`eventail: ${remark}`);
  return async (endpoint) => FORMATS[chosen](withRemarks(TABLES[table](endpoint, options), say));
}

async function exportStore({ url, token, store, ...flags }: Flags): Promise<void> {
  const { output } = flags;
  const source = sourceOf(flags);
  if (store !== undefined) {
    const { requireStore } = await import('../../server/check-store.js');
    await requireStore(store);
    if (output && resolve(output) === resolve(store)) throw new Error('--output would overwrite the store.');
  }
  await withEndpoint({ url, token, store }, async (endpoint) => write(await source(endpoint), output));
}

export function exportCommand(): Command {
  const command = withEndpointOptions(new Command('export'))
    .description('Write the stored events as JSON Lines that import reads back, or a table for analysis')
    .addOption(new Option('--run-id <id>', 'only this run').argParser(filled).conflicts('id'))
    .option('-o, --output <file>', 'write to this file (default: standard output)')
    .addOption(new Option('--table <table>', 'write a table in place of events').choices(Object.keys(TABLES)))
    .optionsGroup('With --table:')
    .addOption(
      new Option('--format <format>', "by default the file's ending; jsonl if it has none").choices(
        Object.keys(FORMATS),
      ),
    )
    .option('--full', 'add requests and answers to runs, and messages and tool data to spans')
    .option('--label-column <key>', 'give this label a column of its own; may be repeated', repeated)
    .option('--columns <names>', 'only these columns, such as "run_id,request"', names);
  return withFilterOptions(command).action(exportStore);
}
