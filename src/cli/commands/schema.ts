import { Command, Option } from 'commander';
import { loadConfig } from '../config.js';

async function printSchema({ config }: { config?: string }): Promise<void> {
  const options = config ? await loadConfig(config) : {};
  const { printSchemaOf } = await import('../../server/print-schema.js');
  // A configuration's own timers or sockets must not keep the command alive.
  process.stdout.write(`${printSchemaOf(options)}\n`, (error) => process.exit(error ? 1 : 0));
}

export function schemaCommand(): Command {
  return new Command('schema')
    .description('Print the GraphQL schema, with your own event types and fields, for a code generator')
    .addOption(new Option('--config <file>', 'the module that "serve" is given').env('EVENTAIL_CONFIG'))
    .action(printSchema);
}
