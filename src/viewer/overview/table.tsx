import type { ComponentChildren } from 'preact';
import { type Params, route, setParams } from '../data/route.js';
import { whole } from '../ui/format.js';
import { Note } from '../ui/parts.js';
import { Figure, linkTo, type Measure } from './measures.js';

/** A table's length at first, and after each click on "Show more". */
const ROWS = [8, 80, 800] as const;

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

/** What the route says of one table: the measure that it is sorted by, and how many rows it has. */
export function tableState<Stats>(table: string, measures: Measure<Stats>[], usual: Measure<Stats>) {
  const named = measures.find(({ name }) => name === route.params[`sort.${table}`]);
  const rows = ROWS.find((each) => String(each) === route.params[`rows.${table}`]) ?? ROWS[0];
  return { table, sortedBy: named ?? usual, rows };
}

/** A row for each group and a column for each measure. With a `state`, a click on a column's title asks for that order. */
export function MeasureTable<Stats>(props: {
  noun: string;
  /** In order. If there are more than the state's rows, the table offers more. */
  groups: Group<Stats>[];
  measures: Measure<Stats>[];
  state?: ReturnType<typeof tableState<Stats>>;
  empty: string;
}) {
  const { groups, measures, state } = props;
  if (groups.length === 0) return <Note>{props.empty}</Note>;
  const moreRows = ROWS.find((each) => state && each > state.rows);
  return (
    <>
      <table class="measures" style={{ '--measures': measures.length }}>
        <thead>
          <tr>
            <th>{props.noun}</th>
            {measures.map(({ name, title }) => (
              <th key={name} aria-sort={name === state?.sortedBy.name ? 'descending' : undefined}>
                {state ? (
                  <button
                    type="button"
                    class="link"
                    onClick={() => setParams({ [`sort.${state.table}`]: name })}
                  >
                    {title}
                  </button>
                ) : (
                  title
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.slice(0, state?.rows).map(({ name, stats, among }) => (
            <tr key={name}>
              <td>
                <a href={linkTo({ params: {} }, among)} title={name}>
                  {name}
                </a>
              </td>
              {measures.map((measure) => (
                <td key={measure.name}>
                  <Figure measure={measure} of={stats} among={among} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {state &&
        groups.length > state.rows &&
        (moreRows ? (
          <button
            type="button"
            class="link more"
            onClick={() => setParams({ [`rows.${state.table}`]: String(moreRows) })}
          >
            Show more
          </button>
        ) : (
          <p class="leaves-out">These are the first {whole(state.rows)}.</p>
        ))}
    </>
  );
}
