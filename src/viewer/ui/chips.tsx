import { useState } from 'preact/hooks';
import type { Turn } from '../../client/index.js';
import { href } from '../data/route.js';
import { LABEL } from '../lists/criteria.js';
import { score } from './format.js';

const FIRST_LABELS = 6;

export function Scores({ scores }: Pick<Turn, 'scores'>) {
  return (
    <>
      {scores.map(({ name, value, comment }) => (
        <a key={name} class="chip score" href={href('runs', { score: name })} title={comment ?? undefined}>
          <span class="clip">{name}</span>
          <b>{score(value)}</b>
          {comment && <span class="clip">{comment}</span>}
        </a>
      ))}
    </>
  );
}

/** Each leads to all on a page that has it. */
export function Labels({ labels, page }: { labels: Record<string, string>; page: string }) {
  const [all, setAll] = useState(false);
  const entries = Object.entries(labels);
  const shown = all ? entries : entries.slice(0, FIRST_LABELS);
  return (
    <>
      {shown.map(([key, value]) => (
        <a key={key} class="chip" href={href(page, { [LABEL + key]: value })} title={`${key}: ${value}`}>
          <span class="clip">{key}</span>
          <b class="clip">{value}</b>
        </a>
      ))}
      {shown.length < entries.length && (
        <button type="button" class="chip" onClick={() => setAll(true)}>
          {entries.length - shown.length} more
        </button>
      )}
    </>
  );
}
