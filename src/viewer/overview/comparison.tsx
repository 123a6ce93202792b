import { route } from '../data/route.js';
import { useAnswer } from '../data/use-answer.js';
import type { Watch } from '../data/watch.js';
import { ComparedSideDocument, ComparedValuesDocument } from '../generated/graphql.js';
import { NOT_RUNNING } from '../lists/criteria.js';
import { whole } from '../ui/format.js';
import { asOptions, ParamSelect } from '../ui/inputs.js';
import { Loading, Note, Problem } from '../ui/parts.js';
import { type ComparedMeasure, comparedMeasures, type Side, unlikeness } from './compared-measures.js';
import { count, Figure } from './measures.js';
import { highestTwo } from './releases.js';
import { runsOf, type Selection, withLabel } from './selection.js';
import { Card } from './table.js';
import type { Overview } from './use-overview.js';

type Props = Pick<Overview, 'selection' | 'readAt'> & { label: string };

const signed = new Intl.NumberFormat('en', { maximumFractionDigits: 1, signDisplay: 'exceptZero' }).format;

function Change({ measure, from, to }: { measure: ComparedMeasure; from: Side; to: Side }) {
  const [before, after] = [measure.value(from), measure.value(to)];
  if (before === null || after === null) return <span class="nothing">–</span>;
  const unlike = unlikeness(measure, from, to);
  if (unlike)
    return (
      <span class="nothing" title={unlike}>
        Unlike sets
      </span>
    );
  const rise = after - before;
  const tone = rise === 0 ? '' : rise > 0 === (measure.rise === 'good') ? 'better' : 'danger';
  if (measure.name === 'success') return <span class={tone}>{signed(100 * rise)} pts</span>;
  // A share of a score says little, since its scale may have any zero.
  if (measure.name === 'score' || before === 0)
    return <span class={tone}>{`${rise > 0 ? '+' : ''}${measure.format(rise)}`}</span>;
  return <span class={tone}>{signed((100 * rise) / before)}%</span>;
}

async function readSide(watch: Watch, selection: Selection) {
  const { filter } = selection;
  const variables = { all: filter, priced: { ...filter, status: NOT_RUNNING, isPriced: true } };
  const { all, priced } = await watch.query(ComparedSideDocument, variables);
  return { stats: { ...all, priced }, among: runsOf(selection) };
}

function Figures({ label, values, selection, readAt }: Props & { values: [string, string] }) {
  const { data: sides, error } = useAnswer(
    (watch) => {
      const read = (value: string) => readSide(watch, withLabel(selection, label, value));
      return Promise.all([read(values[0]), read(values[1])]);
    },
    [],
    { revision: readAt },
  );
  if (!sides)
    return (
      <tr>
        <td colSpan={4}>{error ? <Problem error={error} /> : <Loading />}</td>
      </tr>
    );
  const [a, b] = sides;
  return (
    <>
      <tr>
        <td>Runs</td>
        {sides.map(({ stats, among }, index) => (
          <td key={index}>
            <Figure measure={count('Runs')} of={stats} among={among} />
          </td>
        ))}
        <td />
      </tr>
      {comparedMeasures([a.stats, b.stats]).map((measure) => (
        <tr key={measure.title}>
          <td title={measure.title}>{measure.title}</td>
          {sides.map(({ stats, among }, index) => (
            <td key={index}>
              <Figure measure={measure} of={stats} among={among} />
              {measure.having(stats) < stats.count && (
                <small>{`${whole(measure.having(stats))} of ${whole(stats.count)}`}</small>
              )}
            </td>
          ))}
          <td>
            <Change measure={measure} from={a.stats} to={b.stats} />
          </td>
        </tr>
      ))}
    </>
  );
}

/**
 * Two values side by side: at first the two highest releases, or the two most common values of another label.
 * `listed` are further values to offer.
 */
export function Comparison({ listed, ...props }: Props & { listed: string[] }) {
  const { label, selection, readAt } = props;
  const { data, error } = useAnswer(
    (watch) =>
      watch.query(ComparedValuesDocument, { filter: { ...selection.filter, isRoot: true }, key: label }),
    [],
    { revision: readAt },
  );
  const valuesIn = (list: { labels: Record<string, string> }[] = []) =>
    list.flatMap(({ labels }) => (Object.hasOwn(labels, label) ? (labels[label] as string) : []));
  const common = valuesIn(data?.common);
  const latestFirst = [...new Set([...valuesIn(data?.latest.nodes), ...common])];
  const [usualA, usualB] = label === 'release' ? highestTwo(latestFirst) : common;
  if (usualA === undefined || usualB === undefined) {
    return (
      <Card title="Side by side">
        <Problem error={error} />
        {data ? <Note>“{label}” needs two values to compare.</Note> : !error && <Loading />}
      </Card>
    );
  }
  const values: [string, string] = [route.params.a ?? usualA, route.params.b ?? usualB];
  const options = asOptions(
    [...new Set([...latestFirst, ...listed])].sort((a, b) => a.localeCompare(b, 'en', { numeric: true })),
  );
  return (
    <Card
      title="Side by side"
      note="A figure is over the runs that have it. Cost leaves out runs that are running or lack a price. A higher score counts as better."
    >
      <table class="comparison measures" style={{ '--measures': 3 }}>
        <thead>
          <tr>
            <th>{label}</th>
            <th>
              <ParamSelect param="a" label="First value" fallback={usualA} options={options} />
            </th>
            <th>
              <ParamSelect param="b" label="Second value" fallback={usualB} options={options} />
            </th>
            <th>Change</th>
          </tr>
        </thead>
        <tbody>
          <Figures key={JSON.stringify(values)} values={values} {...props} />
        </tbody>
      </table>
    </Card>
  );
}
