import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RunFiguresFragment } from '../generated/graphql.js';
import { Fold } from '../ui/fold.js';
import { compact, shortTime } from '../ui/format.js';
import { COST, linkTo, MEDIAN, type Measure, OUTCOMES, outcome, P95, runsSince } from './measures.js';
import { createPlot, plotData } from './plot.js';
import { type Group, MeasureTable } from './table.js';
import type { Overview } from './use-overview.js';

type Stats = RunFiguresFragment;

interface Props {
  title: string;
  shape: 'bars' | 'lines';
  measures: Measure<Stats>[];
  /** How the axis writes a value, if not as the first measure does. */
  format?(value: number): string;
  axis: Overview['axis'];
  /** By the start of their stretch of time. */
  groups: Map<number, Group<Stats>>;
}

function Chart({ title, shape, measures, format, axis, groups }: Props) {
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
      wholeNumbers: 'status' in first.params,
      format: format ?? first.format,
      onPoint: setPointed,
      onPick(index) {
        const group = groupAt.current(index);
        if (group) location.assign(linkTo({ params: { sort: first.params.sort } }, group.among));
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
export function Charts({ buckets, axis, since, runStats }: Overview) {
  const groups = new Map(
    buckets.map(({ bucketStart, stats }) => {
      const start = Date.parse(bucketStart as string);
      const [from, until] = [Math.max(start, since ? Date.parse(since) : start), start + axis.seconds * 1000];
      const among = { ...runsSince(new Date(from).toJSON()), until: new Date(until).toJSON() };
      return [start / 1000, { name: shortTime(bucketStart as string), stats, among }];
    }),
  );
  const outcomes = OUTCOMES.filter((name) => name === 'succeeded' || runStats[name] > 0).map(outcome);
  return (
    <div class="charts">
      <Chart
        title="Runs by outcome"
        shape="bars"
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
