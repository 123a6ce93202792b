#!/usr/bin/env node
import './production.js';
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { exportCommand } from './export.js';
import { importCommand } from './import.js';
import { serveCommand } from './serve.js';
import { tailCommand } from './tail.js';
import { printable } from './terminal.js';
import { traceCommand } from './trace.js';

const { version, description } = createRequire(import.meta.url)('../../package.json');

const program = new Command('eventail').description(description).version(version);
for (const command of [serveCommand, importCommand, exportCommand, tailCommand, traceCommand])
  program.addCommand(command());

try {
  await program.parseAsync();
} catch (error) {
  console.error(`eventail: ${printable(error instanceof Error ? error.message : String(error))}`);
  process.exitCode = 1;
}
