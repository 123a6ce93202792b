import { Command, Option } from 'commander';
import type { Client } from '../../client/index.js';
import { lineWriter } from '../../render/display.js';
import { runLine } from '../../render/run-line.js';
import { printable } from '../../render/terminal.js';
import { count } from '../flag-values.js';
import { followingClient, untilInterrupted } from '../following.js';
import {
  ChangedRunsDocument,
  type ListedRunFragment,
  type Ranking,
  type RunFilter,
  RunsPageDocument,
  type RunsPageQuery,
} from '../generated/graphql.js';
import { type RemoteFlags, withRemoteOptions } from '../remote.js';
import { type FilterFlags, filterOf, withFilterOptions } from '../runs/filter-flags.js';
import { runNews } from '../runs/run-news.js';

/** A line shows a run's cost with its delegates', so that is what it ranks by. */
const ORDERS = { newest: 'NEWEST', slowest: 'SLOWEST', costliest: 'COSTLIEST_IN_TOTAL' } as const;

interface Flags extends RemoteFlags, FilterFlags {
  order: keyof typeof ORDERS;
  limit: number;
  follow?: boolean;
  json?: boolean;
}

const PAGE_SIZE = 200;

/** The pages that hold the first `limit` runs. There is always one, also for a limit of 0. */
async function* pagesOf(client: Client, filter: RunFilter, orderBy: Ranking, limit: number) {
  for (let after: string | null = null, left = limit; ; left -= PAGE_SIZE) {
    const first = Math.min(left, PAGE_SIZE);
    const { runs }: RunsPageQuery = await client.query(RunsPageDocument, { filter, orderBy, first, after });
    yield runs;
    if (left <= PAGE_SIZE || !runs.pageInfo.hasNextPage) return;
    after = runs.pageInfo.endCursor;
  }
}

function jsonLine({ parentRun, ...run }: ListedRunFragment): string {
  return printable(JSON.stringify({ ...run, parentRunId: parentRun?.id ?? null }));
}

async function runs({ url, token, order, limit, follow, json, ...flags }: Flags): Promise<void> {
  const filter = filterOf(flags);
  const client = followingClient({ url, token });
  const pages = pagesOf(client, filter, ORDERS[order], limit);
  const write = lineWriter();
  const show = (run: ListedRunFragment) => write(json ? jsonLine(run) : runLine(run));
  try {
    if (!follow) {
      let more = false;
      let shown = 0;
      for await (const page of pages) {
        for (const run of page.nodes) await show(run);
        [more, shown] = [page.pageInfo.hasNextPage, shown + page.nodes.length];
      }
      if (more) console.error('eventail: More runs match. Raise --limit to see them.');
      else if (shown === 0) console.error('eventail: No run matches.');
      return;
    }
    const listed: ListedRunFragment[] = [];
    let after: string | undefined;
    for await (const page of pages) {
      listed.push(...page.nodes);
      after ??= page.headCursor;
    }
    const isNews = runNews();
    // The list is turned round, so that time runs down the screen.
    for (const run of listed.reverse()) if (isNews(run, true)) await show(run);
    const changes = client.iterate(ChangedRunsDocument, { filter, after });
    for await (const { runUpdated } of untilInterrupted(client, changes)) {
      const { matches, ...run } = runUpdated;
      if (isNews(run, matches)) await show(run);
    }
  } finally {
    await client.close();
  }
}

export function runsCommand(): Command {
  return withFilterOptions(withRemoteOptions(new Command('runs')))
    .description('List runs, or follow them through any outage')
    .addOption(
      new Option('--order <order>', 'which come first').choices(Object.keys(ORDERS)).default('newest'),
    )
    .option('-n, --limit <count>', 'list this many', count, 20)
    .option('-f, --follow', 'then write a line whenever a run comes to match, or changes its status')
    .option('--json', 'write each run as a line of JSON')
    .action(runs);
}
