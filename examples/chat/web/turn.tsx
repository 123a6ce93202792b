import type { Turn } from 'eventail/client';
import { memo } from 'react';
import { Thumbs } from './thumbs.js';

const TOOL_LABELS: Record<string, string> = { check_weather: 'Weather', find_sights: 'Sights' };

const ENDINGS: Partial<Record<Turn['status'], string>> = {
  FAILED: 'Something went wrong. Please ask again.',
  CANCELLED: 'This answer was stopped.',
  ABANDONED: 'This answer was never finished.',
};

/** A turn that has not changed keeps its object, so `memo` redraws only the one that streams. */
export const TurnView = memo(({ turn }: { turn: Turn }) => {
  const running = turn.status === 'RUNNING';
  return (
    <article aria-busy={running}>
      <p className="request">{turn.request}</p>
      {turn.tools.length > 0 && (
        <ul className="tools" aria-label="Tools">
          {turn.tools.map(({ id, name, status, durationMs }) => (
            <li key={id} data-status={status}>
              {TOOL_LABELS[name] ?? name}
              <small>
                {status === 'SUCCEEDED' ? `${((durationMs ?? 0) / 1000).toFixed(1)} s` : status.toLowerCase()}
              </small>
            </li>
          ))}
        </ul>
      )}
      <p className="answer">{turn.answer}</p>
      {ENDINGS[turn.status] && <p role="alert">{ENDINGS[turn.status]}</p>}
      {turn.status === 'SUCCEEDED' && <Thumbs turn={turn} />}
    </article>
  );
});
