import { useEffect, useMemo, useState } from 'preact/hooks';
import type { LiveRun } from '../../client/index.js';
import { hrefWith, openRun, route, setParams } from '../data/route.js';
import type { Watch } from '../data/watch.js';
import { SpanErrorDocument } from '../generated/graphql.js';
import { capitalized, compact, cost, cut, duration } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { LazyText } from '../ui/lazy-text.js';
import { KindTag, Note } from '../ui/parts.js';
import { WindowedList } from '../ui/windowed-list.js';
import { RunText } from './run-text.js';
import type { Line, Span, SpanTree } from './span-tree.js';
import { type TimeScale, ticks, timeScale } from './time-scale.js';

/** Deeper spans are indented no further, so that their names stay in view. */
const INDENTS = 10;

const share = (ms: number, { lengthMs }: TimeScale) => `${(100 * ms) / lengthMs}%`;

async function readError(watch: Watch, id: string): Promise<string> {
  return cut((await watch.query(SpanErrorDocument, { id })).span?.error ?? '', 200);
}

function SpanCells({ span, scale }: { span: Span; scale: TimeScale }) {
  const from = span.startMs - scale.startMs;
  const to = span.durationMs === null ? scale.lengthMs : from + span.durationMs;
  const left = Math.max(from, 0);
  const { totalTokens, cost: spent } = span.usage;
  return (
    <>
      <span class="track">
        {to >= 0 && from <= scale.lengthMs && (
          <span
            class={`bar ${span.kind} ${span.status}`}
            style={{ left: share(left, scale), width: share(Math.min(to, scale.lengthMs) - left, scale) }}
          />
        )}
      </span>
      <span class="figure time">{span.durationMs !== null && duration(span.durationMs)}</span>
      <span class="figure tokens">{totalTokens !== null && compact(totalTokens)}</span>
      <span class="figure cost">{spent !== null && cost(spent)}</span>
    </>
  );
}

function Name({ line, folded, onFold }: { line: Line; folded: boolean; onFold(): void }) {
  const { span } = line;
  return (
    <span class="name" style={{ '--depth': Math.min(line.depth, INDENTS) }}>
      <button
        type="button"
        class="folder"
        tabIndex={-1}
        disabled={!line.hasChildren}
        aria-label={folded ? 'Unfold' : 'Fold'}
        aria-expanded={!folded}
        onMouseDown={(event) => event.preventDefault()}
        onClick={(event) => {
          event.stopPropagation();
          onFold();
        }}
      >
        <Icon name="fold" />
      </button>
      {span ? (
        <>
          <KindTag kind={span.kind} delegated={line.delegated} />
          <span class="clip label">{span.name !== span.kind.toLowerCase() && span.name}</span>
          {span.status !== 'SUCCEEDED' && <Icon name={span.status} label={capitalized(span.status)} />}
          {span.status === 'FAILED' && <LazyText id={span.id} read={readError} />}
        </>
      ) : (
        <a class="clip" href={hrefWith(openRun(line.runId))}>
          Open the delegate {line.runId}
        </a>
      )}
    </span>
  );
}

export function Waterfall({ run, tree }: { run: LiveRun; tree: SpanTree }) {
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const [, tick] = useState({});
  const { lines, running, columns } = useMemo(() => {
    const spans = [...tree.spans.values()];
    const delegates = run.childRuns.map(({ id }) => id);
    return {
      lines: tree.lines(run.id, delegates, folded),
      running: spans.some(({ status }) => status === 'RUNNING'),
      columns: [
        spans.some(({ usage }) => usage.totalTokens !== null) && 'with-tokens',
        spans.some(({ usage }) => usage.cost !== null) && 'with-cost',
      ],
    };
  }, [tree, run.childRuns, folded]);
  useEffect(() => {
    const timer = running ? setInterval(() => tick({}), 100) : undefined;
    return () => clearInterval(timer);
  }, [running]);

  if (lines.length === 0) {
    return (
      <Note>
        No event of this run starts a span. <a href={hrefWith({ view: 'events' })}>See its events</a>.
      </Note>
    );
  }
  const zoomed = tree.spans.get(route.params.zoom ?? '');
  const scale = timeScale(tree.spans.values(), zoomed, Date.now());
  const fold = (id: string, shut: boolean) =>
    setFolded(new Set(shut ? [...folded, id] : [...folded].filter((each) => each !== id)));
  const onKey = (key: string, line: Line) => {
    if (key === 'ArrowLeft' || key === 'ArrowRight') fold(line.id, key === 'ArrowLeft');
    if (key === 'Enter' && line.delegated) location.assign(hrefWith(openRun(line.runId)));
  };
  return (
    <div class={['waterfall', ...columns].filter(Boolean).join(' ')}>
      <div class="row columns">
        <span class="zoom">
          Span
          {(zoomed || tree.spans.has(route.params.span ?? '')) && (
            <button
              type="button"
              class="link"
              aria-keyshortcuts="z"
              onClick={() => setParams({ zoom: zoomed ? null : route.params.span })}
            >
              {zoomed ? 'Show the whole run' : 'Zoom to selection'}
            </button>
          )}
        </span>
        <span class="track">
          {ticks(scale.lengthMs).map((offset) => (
            <span key={offset} class="tick" style={{ left: share(offset, scale) }}>
              {duration(offset)}
            </span>
          ))}
        </span>
        <span class="figure time">Time</span>
        <span class="figure tokens">Tokens</span>
        <span class="figure cost">Cost</span>
      </div>
      <WindowedList
        label="Spans"
        class="span-list"
        items={lines}
        rowHeight={30}
        follows={running}
        selected={route.params.span}
        onSelect={({ id, span }, by) => (span || by === 'key') && setParams({ span: id, event: null })}
        onKey={onKey}
      >
        {(line) => (
          <>
            <Name
              line={line}
              folded={folded.has(line.id)}
              onFold={() => fold(line.id, !folded.has(line.id))}
            />
            {line.span && <SpanCells span={line.span} scale={scale} />}
          </>
        )}
      </WindowedList>
      {!route.params.span && !route.params.event && <RunText run={run} />}
    </div>
  );
}
