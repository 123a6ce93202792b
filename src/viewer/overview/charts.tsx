import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RunFiguresFragment } from '../generated/graphql.js';
import { Fold } from '../ui/fold.js';
import { compact, shortTime } from '../ui/format.js';
import { COST, linkTo, MEDIAN, type Measure, OUTCOMES, outcome, P95 } from './measures.js';
import { createPlot, plotData } from './plot.js';
import { runsOf } from './selection.js';
import { type Group, MeasureTable } from './table.js';
import type { Overview } from './use-overview.js';

type Stats = RunFiguresFragment;

interface Props {
  title: string;
  shape: 'bars' | 'lines';
  /** Whether the measures are counts that add up to all runs. */
  isStacked?: boolean;
  measures: Measure<Stats>[];
  /** How the axis writes a value, if not as the first measure does. */
  format?(value: number): string;
  axis: Overview['axis'];
  /** By the start of their stretch of time. */
  groups: Map<number, Group<Stats>>;
}

function Chart({ title, shape, isStacked = false, measures, format, axis, groups }: Props) {
  const [box, legend] = [useRef<HTMLDivElement>(null), useRef<HTMLUListElement>(null)];
  const plot = useRef<ReturnType<typeof createPlot>>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  const [first] = measures as [Measure<Stats>];
  const groupAt = useRef((_index: number | null): Group<Stats> | undefined => undefined);
  groupAt.current = (index) => groups.get(axis.starts[index ?? -1] as number);
  const options = { shape, bucketSeconds: axis.seconds };
  const series = measures.map((measure) => measure.name).join();

  useLayoutEffect(() => {
    const created = createPlot(box.current as HTMLElement, {
      ...options,
      swatches: [...(legend.current?.querySelectorAll('i') ?? [])],
      wholeNumbers: isStacked,
      format: format ?? first.format,
      onPoint: setPointed,
      onPick(index) {
        const group = groupAt.current(index);
        if (group) location.assign(linkTo(isStacked ? { params: {} } : first, group.among));
      },
    });
    plot.current = created;
    return () => created.destroy();
  }, [axis.seconds, series]);
  useLayoutEffect(() => {
    const values = measures.map((measure) =>
      axis.starts.map((start) =>
        groups.has(start) ? measure.value((groups.get(start) as Group<Stats>).stats) : null,
      ),
    );
    plot.current?.setData(plotData(axis.starts, values, options));
  }, [axis, series]);

  const group = groupAt.current(pointed);
  return (
    <section class="card table chart" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <small>{group && `From ${group.name}`}</small>
      </header>
      <div ref={box} class="plot" />
      <ul ref={legend} class="legend">
        {measures.map((measure) => {
          const value = group && measure.value(group.stats);
          return (
            <li key={measure.name}>
              <i class={measure.name} />
              {measure.title}{' '}
              {group && value != null && <b>{measure.draw?.(group.stats) ?? measure.format(value)}</b>}
            </li>
          );
        })}
      </ul>
      <Fold title="As a table">
        <MeasureTable
          noun="From"
          groups={[...groups.values()].reverse()}
          measures={measures}
          empty="No runs."
        />
      </Fold>
    </section>
  );
}

const short = (amount: number) => (amount < 1 ? String(Number(amount.toPrecision(2))) : compact(amount));

/** Runs by when they started. A click on a stretch of time lists its runs. */
export function Charts({ buckets, axis, selection, runStats }: Overview) {
  const { since, until } = selection.filter;
  const timeAt = (index: number) => new Date((axis.starts[index] as number) * 1000).toJSON();
  const groups = new Map(
    buckets.flatMap(({ bucketStart, stats }) => {
      // A run from before the axis has been imported since that was chosen. The next reading has it.
      if (bucketStart === null) return [];
      const start = Date.parse(bucketStart) / 1000;
      const index = axis.starts.indexOf(start);
      const among = {
        ...runsOf(selection),
        since: index === 0 && since ? since : timeAt(index),
        until: index === axis.starts.length - 1 ? until : timeAt(index + 1),
      };
      return [[start, { name: shortTime(bucketStart), stats, among }] as const];
    }),
  );
  const outcomes = OUTCOMES.filter((name) => name === 'succeeded' || runStats[name] > 0).map(outcome);
  return (
    <div class="charts">
      <Chart
        title="Runs by outcome"
        shape="bars"
        isStacked
        measures={outcomes}
        format={compact}
        axis={axis}
        groups={groups}
      />
      <Chart
        title="Cost over time"
        shape="bars"
        measures={[COST]}
        format={short}
        axis={axis}
        groups={groups}
      />
      <Chart title="Duration of runs" shape="lines" measures={[MEDIAN, P95]} axis={axis} groups={groups} />
    </div>
  );
}
