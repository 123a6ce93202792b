import { useAnswer } from '../data/use-answer.js';
import type { Watch } from '../data/watch.js';
import {
  ErrorPatternsDocument,
  ExtentDocument,
  HeadDocument,
  OverviewDocument,
  type SpanFilter,
} from '../generated/graphql.js';
import { PATTERNS } from '../lists/failure-list.js';
import { bucketsFor } from './buckets.js';
import { selectionOf } from './selection.js';

const CHECK_MS = 2000;
/** Time alone moves the period and abandons runs, so figures are read again after this long whatever happens. */
const STALE_MS = 30_000;

async function read(watch: Watch, params: Record<string, string>) {
  const [selection, readAt] = [selectionOf(params), new Date().toJSON()];
  const { since, until, labels } = selection.filter;
  const { labelKeys, first, last } = await watch.query(ExtentDocument, { since, until });
  const from = Date.parse(since ?? first.nodes[0]?.timestamp ?? until ?? readAt);
  const latest = Math.max(Date.parse(last.nodes[0]?.startedAt ?? readAt), since ? Date.now() : 0);
  const axis = bucketsFor(from, Math.max(from, until ? Date.parse(until) - 1 : latest));
  const variables = {
    filter: selection.filter,
    bucketStarts: axis.starts.map((start) => new Date(start * 1000).toJSON()),
    abandoned: { ...selection.filter, kind: ['AGENT'], status: ['ABANDONED'] } satisfies SpanFilter,
  };
  const [figures, { errorPatterns }] = await Promise.all([
    watch.query(OverviewDocument, variables),
    watch.query(ErrorPatternsDocument, { since, until, runs: labels && { labels }, first: PATTERNS }),
  ]);
  return { ...figures, errorPatterns, params, selection, variables, readAt, labelKeys, axis };
}

export type Overview = Awaited<ReturnType<typeof read>>;

/** The overview's figures. Any event may change them, so it watches the log's head instead of subscribing to all. */
export function useOverview(params: Record<string, string>) {
  return useAnswer((watch) => read(watch, params), [JSON.stringify(params)], {
    restMs: CHECK_MS,
    follow(watch, refresh) {
      let seen = { head: '', at: 0 };
      watch.every(CHECK_MS, async () => {
        const { headCursor } = await watch.query(HeadDocument, {});
        if (document.hidden || (headCursor === seen.head && Date.now() - seen.at < STALE_MS)) return;
        seen = { head: headCursor, at: Date.now() };
        refresh();
      });
    },
  });
}
