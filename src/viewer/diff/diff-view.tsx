import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { diffRuns, type RunDiff, type StepDiff, sectionsOf } from '../../trace/diff.js';
import { type Ask, readTrace, type TraceRow } from '../../trace/read-trace.js';
import { samenessOf } from '../../trace/sameness.js';
import { href, hrefWith, setParams } from '../data/route.js';
import { useAnswer } from '../data/use-answer.js';
import type { Watch } from '../data/watch.js';
import { ActivityDocument } from '../generated/graphql.js';
import { plural, runName, shortId, shortTime, whole } from '../ui/format.js';
import { Loading, Note, Problem, StatusBadge } from '../ui/parts.js';
import { FigureChange } from './figures.js';
import { StepView } from './step.js';

/** How many steps a list draws at a time. */
const STEPS_AT_ONCE = 100;

interface Props {
  a: string;
  b: string;
  exact: boolean;
}

async function load(watch: Watch, { a, b, exact }: Props): Promise<RunDiff | { missing: string }> {
  const ask: Ask = (document, variables) => watch.query(document, variables);
  const read = async (id: string) => (await readTrace(ask, id, { full: true })).rows;
  const [rowsA, rowsB] = await Promise.all([read(a), read(b)]);
  if (rowsA.length === 0 || rowsB.length === 0) return { missing: rowsA.length === 0 ? a : b };
  return diffRuns(rowsA, rowsB, { exact });
}

function Side({ side, run, labels }: { side: 'a' | 'b'; run: TraceRow; labels: RunDiff['labels'] }) {
  return (
    <section class="side card" data-side={side}>
      <div class="heading">
        <b class="letter">{side === 'a' ? '− A' : '+ B'}</b>
        <a class="clip" href={href('runs', { run: run.id })} title={run.name ?? undefined}>
          {runName({ id: run.id, title: run.name })}
        </a>
        <StatusBadge status={run.status} />
        <a class="link" href={hrefWith({ [side]: null })}>
          Change
        </a>
      </div>
      <div class="chips">
        <small>
          {shortTime(run.startedAt)} · <code title={run.id}>{shortId(run.id)}</code>
        </small>
        {labels.map(
          ({ key, [side]: value }) =>
            value !== undefined && (
              <span key={key} class="chip">
                <span class="clip">{key}</span>
                <b class="clip">{value}</b>
              </span>
            ),
        )}
      </div>
      {run.unpriced && <small>The cost leaves out {plural(run.unpriced, 'model call')}.</small>}
    </section>
  );
}

function Verdict({ diff, onJump }: { diff: RunDiff; onJump(): void }) {
  const { parting, isRough } = diff;
  if (!parting || parting.number === 0) return <p class="verdict">{samenessOf(diff)}</p>;
  const { a, b, changes, number, step } = parting;
  return (
    <p class="verdict">
      They first part at{' '}
      <button type="button" class="link" onClick={onJump}>
        step {whole(number)}
      </button>
      , {step.row.kind} <bdi>{step.row.name}</bdi>:{' '}
      {a && b ? changes.map(({ field }) => field).join(', ') : `only in ${a ? 'A' : 'B'}`}.
      {isRough && ' They are so long and unlike that some steps are paired by their position alone.'}
    </p>
  );
}

function SameSteps({ steps }: { steps: StepDiff[] }) {
  const [count, setCount] = useState(0);
  const left = steps.length - count;
  return (
    <>
      {steps.slice(0, count).map((each) => (
        <StepView key={each.number} each={each} isParting={false} />
      ))}
      {left > 0 && (
        <button type="button" class="link same" onClick={() => setCount(count + STEPS_AT_ONCE)}>
          Show {plural(left, count > 0 ? 'more equal step' : 'equal step')}
        </button>
      )}
    </>
  );
}

function Steps({ diff }: { diff: RunDiff }) {
  const sections = useMemo(() => sectionsOf(diff), [diff]);
  const [count, setCount] = useState(STEPS_AT_ONCE);
  const [jumps, setJumps] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (jumps > 0) list.current?.querySelector('.parting')?.scrollIntoView();
  }, [jumps]);
  function jump(): void {
    setCount(Math.max(count, sections.indexOf(diff.parting as StepDiff) + 1));
    setJumps(jumps + 1);
  }
  return (
    <>
      <Verdict diff={diff} onJump={jump} />
      <div ref={list} class="steps card">
        {sections
          .slice(0, count)
          .map((section) =>
            Array.isArray(section) ? (
              <SameSteps key={`same ${section[0]?.number}`} steps={section} />
            ) : (
              <StepView key={section.number} each={section} isParting={section === diff.parting} />
            ),
          )}
        {count < sections.length && (
          <button type="button" class="link same" onClick={() => setCount(count + STEPS_AT_ONCE)}>
            Show later steps
          </button>
        )}
      </div>
    </>
  );
}

export function DiffView(props: Props) {
  const { a, b, exact } = props;
  const { data: diff, error } = useAnswer((watch) => load(watch, props), [], {
    restMs: 1000,
    follow(watch, refresh) {
      for (const id of [a, b]) watch.subscribe(ActivityDocument, { filter: { id } }, refresh);
    },
  });
  return (
    <>
      <div class="heading">
        <h1>Diff</h1>
        <label title="Otherwise generated ids and readings of the clock are left out">
          <input type="checkbox" checked={exact} onChange={() => setParams({ exact: exact ? null : '1' })} />
          Count ids and times
        </label>
        <button type="button" class="small" onClick={() => setParams({ a: b, b: a })}>
          Swap
        </button>
      </div>
      <Problem error={error} />
      {!diff && !error && <Loading />}
      {diff && 'missing' in diff && (
        <Note>This server has no run “{diff.missing}”. The diff will show here if it begins.</Note>
      )}
      {diff && 'steps' in diff && (
        <>
          <div class="sides">
            <Side side="a" run={diff.a} labels={diff.labels} />
            <Side side="b" run={diff.b} labels={diff.labels} />
          </div>
          <p class="totals">
            {diff.totals.map(
              (figure) =>
                (figure.a ?? figure.b) !== null && (
                  <FigureChange key={figure.name} figure={figure} a={diff.a} b={diff.b} />
                ),
            )}
          </p>
          <Steps diff={diff} />
        </>
      )}
    </>
  );
}
