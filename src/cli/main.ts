#!/usr/bin/env node
import './production.js';
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { printable } from '../render/terminal.js';
import { checkCommand } from './commands/check.js';
import { compareCommand } from './commands/compare.js';
import { diffCommand } from './commands/diff.js';
import { exportCommand } from './commands/export.js';
import { importCommand } from './commands/import.js';
import { keysCommand } from './commands/keys.js';
import { mcpCommand } from './commands/mcp.js';
import { runsCommand } from './commands/runs.js';
import { schemaCommand } from './commands/schema.js';
import { serveCommand } from './commands/serve.js';
import { tailCommand } from './commands/tail.js';
import { traceCommand } from './commands/trace.js';

const { version, description } = createRequire(import.meta.url)('../../package.json');

const program = new Command('eventail').description(description).version(version);
for (const command of [
  serveCommand,
  importCommand,
  exportCommand,
  tailCommand,
  runsCommand,
  traceCommand,
  diffCommand,
  mcpCommand,
  compareCommand,
  keysCommand,
  checkCommand,
  schemaCommand,
])
  program.addCommand(command());

try {
  await program.parseAsync();
} catch (error) {
  console.error(`eventail: ${printable(error instanceof Error ? error.message : String(error))}`);
  process.exitCode = 1;
}
