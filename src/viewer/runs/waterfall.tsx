import { useEffect, useMemo, useState } from 'preact/hooks';
import type { LiveRun } from '../../client/index.js';
import { hrefWith, openRun, route, select, setParams } from '../data/route.js';
import { duration, plural } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Note } from '../ui/parts.js';
import { WindowedList } from '../ui/windowed-list.js';
import { fold, isPlumbing, linesAround, without } from './outline.js';
import type { SpanNotes } from './run-notes.js';
import { SpanRow } from './span-row.js';
import type { Line, SpanTree } from './span-tree.js';
import { share, type TimeScale, ticks, timeScale } from './time-scale.js';

/** Plumbing is hidden at first in a run that has this much of it. A few operations are more likely the app's own. */
const MUCH_PLUMBING = 6;

interface Props {
  run: LiveRun;
  tree: SpanTree;
  notes: ReadonlyMap<string, SpanNotes> | undefined;
  /** The folded spans. They outlast a visit to the run's events. */
  folds: [ReadonlySet<string>, (folded: ReadonlySet<string>) => void];
}

function Columns({ scale }: { scale: TimeScale }) {
  return (
    <div class="row columns">
      <span class="first-column">Span</span>
      <span class="track">
        {ticks(scale.lengthMs).map((offset) => (
          <span key={offset} class="tick" style={{ left: share(offset, scale) }}>
            {duration(offset)}
          </span>
        ))}
      </span>
      <span class="figure time">Time</span>
      <span class="figure first-token">First token</span>
      <span class="figure tokens">Tokens</span>
      <span class="figure cost">Cost</span>
    </div>
  );
}

export function Waterfall({ run, tree, notes, folds: [chosenFolds, setFolds] }: Props) {
  const { span: selected, zoom, ops } = route.params;
  const [, tick] = useState({});
  const { all, failures, plumbing, running, columns } = useMemo(() => {
    const all = tree.lines(
      run.id,
      run.childRuns.map(({ id }) => id),
    );
    const hasFailure = ({ id, span }: Line) =>
      span?.status === 'FAILED' || Boolean(notes?.get(id)?.errors.length);
    return {
      all,
      failures: new Set(all.filter(hasFailure)),
      plumbing: new Set(all.filter((line) => isPlumbing(line) && !hasFailure(line))),
      running: all.some(({ span }) => span?.status === 'RUNNING'),
      columns: [
        all.some(({ id }) => notes?.get(id)?.firstTokenMs != null) && 'with-first-token',
        all.some(({ span }) => span?.usage.totalTokens != null) && 'with-tokens',
        all.some(({ span }) => span?.usage.cost != null) && 'with-cost',
      ],
    };
  }, [tree, run.childRuns, notes]);
  const hasCalls = all.some(({ span }) => span?.kind === 'MODEL');
  const hides = ops ? ops === 'hide' : hasCalls && plumbing.size >= MUCH_PLUMBING;
  // Nothing hides the selected span.
  const { lines, around, folded } = useMemo(() => {
    const shown = hides ? without(all, (line) => plumbing.has(line) && line.id !== selected) : all;
    const around = linesAround(shown, selected);
    const folded = new Set([...chosenFolds].filter((id) => !around.has(id)));
    return { lines: fold(shown, folded), around, folded };
  }, [all, hides, chosenFolds, selected]);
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
  const zoomed = tree.spans.get(zoom ?? '');
  const scale = timeScale(tree.spans.values(), zoomed, Date.now());

  function setFolded(id: string, shut: boolean): void {
    setFolds(new Set(shut ? [...folded, id] : [...folded].filter((each) => each !== id)));
    if (shut && around.has(id)) setParams({ span: id });
  }

  function nextFailure(): void {
    const after = all.slice(all.findIndex(({ id }) => id === selected) + 1);
    select({ span: (after.find((line) => failures.has(line)) ?? [...failures][0])?.id, event: null });
  }

  function onKey(key: string, line: Line): void {
    if (key === 'ArrowLeft' || key === 'ArrowRight') setFolded(line.id, key === 'ArrowLeft');
    if (key === 'Enter' && line.delegated) location.assign(hrefWith(openRun(line.runId)));
  }

  return (
    <div class={['waterfall', ...columns].filter(Boolean).join(' ')}>
      <div class="tools">
        {failures.size > 0 && (
          <button
            type="button"
            class="link danger"
            aria-keyshortcuts="n"
            title="Key: n"
            onClick={nextFailure}
          >
            <Icon name="FAILED" />
            Next failure
          </button>
        )}
        {plumbing.size > 0 && (
          <button
            type="button"
            class="link"
            aria-keyshortcuts="o"
            title="Key: o"
            onClick={() => setParams({ ops: hides ? 'show' : 'hide' })}
          >
            {hides ? 'Show' : 'Hide'} {plural(plumbing.size, 'operation')}
          </button>
        )}
        <button
          type="button"
          class="link"
          aria-keyshortcuts="z"
          title="Key: z"
          disabled={!zoomed && !tree.spans.has(selected ?? '')}
          onClick={() => setParams({ zoom: zoomed ? null : selected })}
        >
          {zoomed ? 'Show the whole run' : 'Zoom to selection'}
        </button>
      </div>
      <Columns scale={scale} />
      <WindowedList
        label="Spans"
        class="span-list"
        items={lines}
        rowHeight={30}
        follows={running}
        keepsSelection
        selected={selected}
        onSelect={({ id, span }, by) => (span || by === 'key') && select({ span: id, event: null })}
        onKey={onKey}
      >
        {(line) => (
          <SpanRow
            line={line}
            notes={notes?.get(line.id)}
            scale={scale}
            folded={folded.has(line.id)}
            onFold={() => setFolded(line.id, !folded.has(line.id))}
          />
        )}
      </WindowedList>
    </div>
  );
}
