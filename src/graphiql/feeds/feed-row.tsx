import { useGraphiQL } from '@graphiql/react';
import { memo, type ReactNode, useState } from 'react';
import { findEventIds } from '../chains/event-ids.js';
import { useOpenChain } from '../chains/use-chain-links.js';
import type { Entry, Feed } from './feed.js';

/** How much of a result shows until its row is opened. */
const PREVIEW_CHARACTERS = 400;

function Result({ feed, entry, isOpen }: { feed: Feed; entry: Entry; isOpen: boolean }) {
  const schema = useGraphiQL((state) => state.schema);
  const openChain = useOpenChain();
  const value = JSON.parse(entry.text);
  const whole = JSON.stringify(value, null, 2);
  const line = isOpen ? whole : whole.replace(/\n */g, ' ');
  const text = isOpen || line.length <= PREVIEW_CHARACTERS ? line : `${line.slice(0, PREVIEW_CHARACTERS)}…`;
  const parts: ReactNode[] = [];
  let copied = 0;
  for (const { id, start, end } of findEventIds(text, { [feed.rootKey]: value }, feed.document, schema)) {
    parts.push(
      text.slice(copied, start),
      <button
        key={start}
        type="button"
        className="event-id"
        title="Open its chain"
        onClick={() => openChain(id)}
      >
        {text.slice(start, end)}
      </button>,
    );
    copied = end;
  }
  return (
    <pre>
      {parts}
      {text.slice(copied)}
    </pre>
  );
}

export const FeedRow = memo(({ feed, entry }: { feed: Feed; entry: Entry }) => {
  const [isOpen, setOpen] = useState(false);
  const time = <time title="When it arrived">{entry.time.toLocaleTimeString()}</time>;
  if (entry.number === undefined) {
    return (
      <li className="note">
        {time} {entry.text}
      </li>
    );
  }
  return (
    <li className="result">
      <button type="button" className="number" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {entry.number} {time}
      </button>
      <Result feed={feed} entry={entry} isOpen={isOpen} />
    </li>
  );
});
