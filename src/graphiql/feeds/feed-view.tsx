import { Button, useGraphiQL } from '@graphiql/react';
import { useLayoutEffect, useRef, useState } from 'react';
import { useWatched } from '../watched.js';
import type { Feed } from './feed.js';
import { FeedRow } from './feed-row.js';
import { feeds } from './feeds.js';

/** How many entries are in the document at a time. */
const PAGE = 200;

const count = (number: number) => number.toLocaleString('en');

/** The list of the active tab's subscription, which takes the place of GraphiQL's result pane. */
export function FeedView() {
  const tab = useGraphiQL((state) => state.tabs[state.activeTabIndex]);
  const feed = useWatched(feeds).of(tab?.id);
  // GraphiQL writes in its own pane when it refuses to run, such as for variables that are not JSON.
  const hasRefusal = Boolean(tab?.response?.includes('"errors"'));
  return (
    feed && (
      <section className={hasRefusal ? 'feed' : 'feed alone'} aria-label="Subscription">
        <header>
          <output className={`state ${feed.state}`}>{feed.state}</output>
          <span>{count(feed.received)} received</span>
        </header>
        {feed.problem && (
          <p className={`problem ${feed.state}`} role="alert">
            {feed.isRunning
              ? `${feed.problem.message} The subscription will resume by itself.`
              : `${feed.problem.code}: ${feed.problem.message}`}
          </p>
        )}
        <FeedList key={feed.id} feed={feed} />
      </section>
    )
  );
}

/** Follows the newest entries until the reader scrolls up or opens one. Then the rows hold still. */
function FeedList({ feed }: { feed: Feed }) {
  const list = useRef<HTMLDivElement>(null);
  const scrolledTo = useRef(0);
  /** The index of the first entry that is drawn, while the rows hold still. */
  const [held, hold] = useState<number>();
  const { entries } = feed;
  const oldest = entries[0]?.index ?? 0;
  const start = Math.max(0, held === undefined ? entries.length - PAGE : held - oldest);
  const later = entries.length - start - PAGE;

  useLayoutEffect(() => {
    if (held !== undefined || !list.current) return;
    list.current.scrollTop = list.current.scrollHeight;
    scrolledTo.current = list.current.scrollTop;
  });
  const turnTo = (index: number, top: number) => {
    hold(oldest + Math.max(0, index));
    list.current?.scrollTo({ top });
  };

  return (
    <>
      {feed.dropped > 0 && (
        <p className="problem">
          The oldest {count(feed.dropped)} are no longer in this list, to save the browser's memory.
        </p>
      )}
      <div
        ref={list}
        className="entries"
        onPointerDown={() => hold(oldest + start)}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          const isAtEnd = scrollHeight - scrollTop - clientHeight < 2;
          if (scrollTop < scrolledTo.current && !isAtEnd) hold(oldest + start);
        }}
      >
        {start > 0 && (
          <Button onClick={() => turnTo(start - PAGE, Number.MAX_SAFE_INTEGER)}>
            Earlier ({count(start)})
          </Button>
        )}
        <ol>
          {entries.slice(start, start + PAGE).map((entry) => (
            <FeedRow key={entry.index} feed={feed} entry={entry} />
          ))}
        </ol>
        {later > 0 && <Button onClick={() => turnTo(start + PAGE, 0)}>Later ({count(later)})</Button>}
        {entries.length === 0 && feed.state === 'Live' && (
          <p className="hint">Nothing yet. This keeps running while you publish from another tab.</p>
        )}
      </div>
      {held !== undefined && (feed.isRunning || later > 0) && (
        <Button className="follow" onClick={() => hold(undefined)}>
          Follow the newest
        </Button>
      )}
    </>
  );
}
