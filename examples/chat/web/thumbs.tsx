import type { Client } from 'eventail/client';
import type { TurnInfo } from 'eventail/react';
import { useState } from 'react';
import { RateDocument } from '../generated/graphql.js';

const THUMBS = [
  { value: 1, label: 'Good answer', className: 'up' },
  { value: 0, label: 'Bad answer', className: 'down' },
];

/** The page scores the run itself. The score comes back with the turn, in every tab. */
export function Thumbs({ turn, eventail }: { turn: TurnInfo; eventail: Client }) {
  const [failed, setFailed] = useState(false);
  const rate = (value: number) =>
    eventail.query(RateDocument, { runId: turn.runId, value }).then(
      () => setFailed(false),
      () => setFailed(true),
    );
  return (
    <div className="thumbs">
      {THUMBS.map(({ value, label, className }) => (
        <button
          key={value}
          type="button"
          className={`quiet ${className}`}
          aria-label={label}
          aria-pressed={turn.scores.thumbs === value}
          onClick={() => rate(value)}
        >
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d="M3 11h3v9H3zM9 11l4-7c2 0 2.5 1.5 2 3.5L14.5 10H19c1.3 0 2.2 1 1.9 2.3l-1.4 6c-.2 1-1 1.7-2 1.7H9z" />
          </svg>
        </button>
      ))}
      {failed && <span role="alert">Not saved. Try again.</span>}
    </div>
  );
}
