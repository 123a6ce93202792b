import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Command } from 'commander';
import {
  causeOf,
  type EndpointFlags,
  refusalOf,
  withEndpoint,
  withEndpointOptions,
} from '../events-endpoint.js';
import { printable } from '../render/terminal.js';

interface Flags extends EndpointFlags {
  runId?: string;
  output?: string;
}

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
    throw new Error(`The export is incomplete: ${causeOf(error)}.`);
  }
}

async function exportEvents({ runId, output, ...flags }: Flags): Promise<void> {
  const { store } = flags;
  if (store !== undefined) {
    const { requireStore } = await import('../../server/check-store.js');
    await requireStore(store);
    if (output && resolve(output) === resolve(store)) throw new Error('--output would overwrite the store.');
  }
  await withEndpoint(flags, async (endpoint) => {
    const response = await endpoint.request({ runId }, undefined, async (answer) => answer);
    if (!response.ok || !response.headers.get('content-type')?.startsWith('application/x-ndjson')) {
      throw new Error(refusalOf({ status: response.status, text: await response.text() }));
    }
    await write(response.body as unknown as AsyncIterable<Uint8Array>, output);
  });
}

export function exportCommand(): Command {
  return withEndpointOptions(new Command('export'))
    .description('Write the stored events as JSON Lines that import reads back')
    .option('--run-id <id>', 'only this run')
    .option('-o, --output <file>', 'write to this file (default: standard output)')
    .action(exportEvents);
}
