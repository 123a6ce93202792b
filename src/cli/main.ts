#!/usr/bin/env node
import './production.js';
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { printable } from '../render/terminal.js';

const { version, description } = createRequire(import.meta.url)('../../package.json');

const COMMANDS: Record<string, () => Promise<Command>> = {
  serve: async () => (await import('./commands/serve.js')).serveCommand(),
  import: async () => (await import('./commands/import.js')).importCommand(),
  export: async () => (await import('./commands/export.js')).exportCommand(),
  tail: async () => (await import('./commands/tail.js')).tailCommand(),
  runs: async () => (await import('./commands/runs.js')).runsCommand(),
  trace: async () => (await import('./commands/trace.js')).traceCommand(),
  diff: async () => (await import('./commands/diff.js')).diffCommand(),
  mcp: async () => (await import('./commands/mcp.js')).mcpCommand(),
  compare: async () => (await import('./commands/compare.js')).compareCommand(),
  keys: async () => (await import('./commands/keys.js')).keysCommand(),
  check: async () => (await import('./commands/check.js')).checkCommand(),
  schema: async () => (await import('./commands/schema.js')).schemaCommand(),
};

const program = new Command('eventail').description(description).version(version);
// Loading them all would take a third of a short command's time. Help and a mistyped name need them all.
const named = Object.entries(COMMANDS).filter(([name]) => name === process.argv[2]);
for (const [, load] of named.length > 0 ? named : Object.entries(COMMANDS)) program.addCommand(await load());

try {
  await program.parseAsync();
} catch (error) {
  console.error(`eventail: ${printable(error instanceof Error ? error.message : String(error))}`);
  process.exitCode = 1;
}
