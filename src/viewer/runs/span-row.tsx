import { hrefWith, openRun } from '../data/route.js';
import { capitalized, compact, duration } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Cost, KindTag } from '../ui/parts.js';
import type { SpanNotes } from './run-notes.js';
import type { Line, Span } from './span-tree.js';
import { share, type TimeScale } from './time-scale.js';

/** Deeper spans are indented no further, so that their names stay in view. */
const INDENTS = 10;

interface Props {
  line: Line;
  notes: SpanNotes | undefined;
  scale: TimeScale;
  folded: boolean;
  onFold(): void;
}

/** The wait for the first token is the paler part of a bar. */
function Bar({ span, scale, firstTokenMs }: { span: Span; scale: TimeScale; firstTokenMs: number | null }) {
  const from = span.startMs - scale.startMs;
  const to = span.durationMs === null ? scale.lengthMs : from + span.durationMs;
  if (to < 0 || from > scale.lengthMs) return null;
  const left = Math.max(from, 0);
  const length = Math.min(to, scale.lengthMs) - left;
  const waited = firstTokenMs === null || length === 0 ? 0 : (100 * (from + firstTokenMs - left)) / length;
  return (
    <span
      class={`bar ${span.kind} ${span.status}`}
      title={firstTokenMs === null ? undefined : `First token after ${duration(firstTokenMs)}`}
      style={{ left: share(left, scale), width: share(length, scale), '--waited': `${waited}%` }}
    />
  );
}

function Marks({ span, notes }: { span: Span; notes: SpanNotes | undefined }) {
  const failed = span.status === 'FAILED';
  const problem = failed ? notes?.failure : notes?.errors[0]?.summary;
  return (
    <>
      {span.status !== 'SUCCEEDED' && <Icon name={span.status} label={capitalized(span.status)} />}
      {!failed && problem !== undefined && (
        <span class="mark danger" title={problem}>
          <Icon name="warning" label="Had an error" />
        </span>
      )}
      {notes?.omissions?.length ? (
        <span class="mark omission" title={notes.omissions.join('\n')}>
          <Icon name="warning" label="Incomplete" />
        </span>
      ) : null}
      {problem && (
        <span class="summary clip" title={problem}>
          {problem}
        </span>
      )}
    </>
  );
}

export function SpanRow({ line, notes, scale, folded, onFold }: Props) {
  const { span } = line;
  return (
    <>
      <span class="name" style={{ '--depth': Math.min(line.depth, INDENTS) }}>
        <button
          type="button"
          class="folder"
          tabIndex={-1}
          disabled={!line.hasChildren}
          aria-label={folded ? 'Unfold' : 'Fold'}
          aria-expanded={!folded}
          onMouseDown={(event) => event.preventDefault()}
          onClick={onFold}
        >
          <Icon name="fold" />
        </button>
        {span ? (
          <>
            <KindTag kind={span.kind} delegated={line.delegated} />
            <span class="clip label" title={span.name}>
              {span.name !== span.kind.toLowerCase() && span.name}
            </span>
            <Marks span={span} notes={notes} />
          </>
        ) : (
          <a class="clip" href={hrefWith(openRun(line.runId))}>
            Open the delegate {line.runId}
          </a>
        )}
      </span>
      {span && (
        <>
          <span class="track">
            <Bar span={span} scale={scale} firstTokenMs={notes?.firstTokenMs ?? null} />
          </span>
          <span class="figure time">{span.durationMs !== null && duration(span.durationMs)}</span>
          <span class="figure first-token">
            {notes?.firstTokenMs != null && duration(notes.firstTokenMs)}
          </span>
          <span class="figure tokens">
            {span.usage.totalTokens !== null && compact(span.usage.totalTokens)}
          </span>
          <span class="figure cost">
            <Cost of={span.usage} />
          </span>
        </>
      )}
    </>
  );
}
