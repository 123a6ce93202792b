import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Params } from '../data/route.js';
import { whole } from '../ui/format.js';
import { Note } from '../ui/parts.js';
import { Figure, linkTo, type Measure } from './measures.js';

const FIRST_ROWS = 8;

export function Card(props: {
  title: string;
  controls?: ComponentChildren;
  note?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card table" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.controls}
      </header>
      {props.children}
      {props.note && <p class="leaves-out">{props.note}</p>}
    </section>
  );
}

export interface Group<Stats> {
  name: string;
  stats: Stats;
  /** The parameters of the list of its runs or calls. */
  among: Params;
}

/** A row for each group and a column for each measure. A click on a column's title sorts by it. */
export function MeasureTable<Stats>(props: {
  noun: string;
  groups: Group<Stats>[];
  measures: Measure<Stats>[];
  empty: string;
}) {
  const { groups, measures } = props;
  const [rows, setRows] = useState(FIRST_ROWS);
  const [sortedBy, sortBy] = useState<string>();
  if (groups.length === 0) return <Note>{props.empty}</Note>;
  const order = measures.find(({ title }) => title === sortedBy);
  const sorted = order
    ? groups.toSorted((a, b) => (order.value(b.stats) ?? -1) - (order.value(a.stats) ?? -1))
    : groups;
  return (
    <>
      <div class="sideways">
        <table>
          <thead>
            <tr>
              <th>{props.noun}</th>
              {measures.map(({ title }) => (
                <th key={title} aria-sort={title === sortedBy ? 'descending' : undefined}>
                  <button type="button" class="link" onClick={() => sortBy(title)}>
                    {title}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {sorted.slice(0, rows).map(({ name, stats, among }) => (
              <tr key={name}>
                <td>
                  <a href={linkTo({ params: {} }, among)} title={name}>
                    {name}
                  </a>
                </td>
                {measures.map((measure) => (
                  <td key={measure.title}>
                    <Figure measure={measure} of={stats} among={among} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {groups.length > rows && (
        <button type="button" class="link more" onClick={() => setRows(rows * 10)}>
          Show more ({whole(groups.length - rows)} left)
        </button>
      )}
    </>
  );
}
