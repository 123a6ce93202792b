import { Command, Option } from 'commander';
import { withProjectOption } from '../remote.js';

interface Flags {
  store: string;
  discardDamaged?: boolean;
}

const counted = (count: number, one: string, many = `${one}s`) =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

async function check({ store, discardDamaged = false }: Flags): Promise<void> {
  const { checkStore } = await import('../../server/check-store.js');
  const { entries, blocks, rebuilt, damaged, discarded } = await checkStore(store, discardDamaged);
  console.log(`Sound: ${counted(entries, 'entry', 'entries')}, ${counted(blocks, 'sealed block')}.`);
  if (rebuilt.manifests > 0) console.log(`Mended ${counted(rebuilt.manifests, 'manifest')}.`);
  if (rebuilt.filters > 0) console.log(`Rebuilt ${counted(rebuilt.filters, 'search filter')}.`);
  if (rebuilt.facts > 0) console.log(`Read ${counted(rebuilt.facts, 'event')} anew.`);
  if (rebuilt.indexSegments > 0)
    console.log(`Removed ${counted(rebuilt.indexSegments, 'index segment')}, which a server builds again.`);
  for (const line of damaged) console.log(line);
  if (discarded > 0)
    console.log(`Discarded ${counted(discarded, 'block')}. Restart any server of this store.`);
  if (damaged.length === discarded) return;
  const remedy = discardDamaged ? '' : ", or give up the damaged blocks' events with --discard-damaged";
  throw new Error(`The store is damaged. Restore it from a backup${remedy}.`);
}

export function checkCommand(): Command {
  return withProjectOption(new Command('check'))
    .description('Read all of a store, report damage, and rebuild what is derived from its events')
    .addOption(
      new Option('--store <store>', 'the SQLite file or postgres:// URL')
        .env('EVENTAIL_STORE')
        .default('./eventail.db'),
    )
    .option('--discard-damaged', 'give up each damaged block, with all its events')
    .action(check);
}
