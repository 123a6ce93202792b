import { useAnswer } from '../data/use-answer.js';
import type { Watch } from '../data/watch.js';
import {
  ErrorPatternsDocument,
  ExtentDocument,
  HeadDocument,
  OverviewDocument,
} from '../generated/graphql.js';
import { sinceOf } from '../lists/criteria.js';
import { PATTERNS } from '../lists/failure-list.js';

const CHECK_MS = 2000;
/** Time alone moves the period and abandons runs, so figures are read again after this long whatever happens. */
const STALE_MS = 30_000;
const MOST_BUCKETS = 48;
const DAY = 86_400;
const BUCKET_SECONDS = [5, 15, 60, 120, 300, 900, 1800, 3600, 10_800, 21_600, DAY, 7 * DAY, 30 * DAY];

/** The charts' time axis, in seconds since 1970. */
export interface Buckets {
  seconds: number;
  starts: number[];
}

function bucketsFor(from: number, to: number): Buckets {
  const least = (to - from) / MOST_BUCKETS;
  const seconds = BUCKET_SECONDS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const [first, last] = [Math.floor(from / seconds), Math.floor(to / seconds)];
  return {
    seconds,
    starts: Array.from({ length: last - first + 1 }, (_, index) => (first + index) * seconds),
  };
}

async function read(watch: Watch, hours: string | undefined) {
  const [since, readAt] = [sinceOf({ hours }), new Date().toJSON()];
  const { labelKeys, first, last } = await watch.query(ExtentDocument, { since });
  const [from, latest] = [since ?? first.nodes[0]?.timestamp, last.nodes[0]?.startedAt].map(
    (time) => Date.parse(time ?? readAt) / 1000,
  ) as [number, number];
  const axis = bucketsFor(from, Math.max(from, latest, since ? Date.now() / 1000 : 0));
  const [figures, { errorPatterns }] = await Promise.all([
    watch.query(OverviewDocument, { since, bucketSeconds: axis.seconds }),
    watch.query(ErrorPatternsDocument, { since, first: PATTERNS }),
  ]);
  // A run may have begun between the two requests.
  const starts = figures.buckets.map(({ bucketStart }) => Date.parse(bucketStart as string) / 1000);
  axis.starts = [...new Set([...axis.starts, ...starts])].sort((a, b) => a - b);
  return { ...figures, errorPatterns, since, readAt, labelKeys, axis };
}

export type Overview = Awaited<ReturnType<typeof read>>;

/** The overview's figures. Any event may change them, so it watches the log's head instead of subscribing to all. */
export function useOverview(hours: string | undefined) {
  return useAnswer((watch) => read(watch, hours), [hours], {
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
