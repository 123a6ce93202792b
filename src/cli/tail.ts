import { Command } from 'commander';

export function tailCommand(): Command {
  return new Command('tail');
}
