import { route, setParams } from '../data/route.js';
import { useAnswer } from '../data/use-answer.js';
import { ByLabelDocument, type RunFiguresFragment } from '../generated/graphql.js';
import { LABEL } from '../lists/criteria.js';
import { plural } from '../ui/format.js';
import { asOptions, ParamSelect, Select } from '../ui/inputs.js';
import { Loading, Note, Problem } from '../ui/parts.js';
import {
  COST,
  COST_PER_RUN,
  count,
  Figure,
  MEDIAN,
  type Measure,
  meanScore,
  outcome,
  P95,
  runsSince,
  SUCCESS,
  TOKENS,
} from './measures.js';
import { Card, type Group, MeasureTable } from './table.js';
import type { Overview } from './use-overview.js';

type Stats = RunFiguresFragment;

const USUAL_KEYS = ['release', 'user', 'environment', 'service'];
/** The menus offer the most common values. A label may have another in every run. */
const CHOICES = 200;
const signed = new Intl.NumberFormat('en', { maximumFractionDigits: 1, signDisplay: 'exceptZero' }).format;

function Change({ measure, from, to }: { measure: Measure<Stats>; from: Stats; to: Stats }) {
  const [before, after] = [measure.value(from), measure.value(to)];
  if (before === null || after === null || (before === 0 && measure !== SUCCESS))
    return <span class="nothing">–</span>;
  const better = after > before === (measure.rise === 'good');
  const tone = !measure.rise || after === before ? '' : better ? 'better' : 'danger';
  const text =
    measure === SUCCESS
      ? `${signed(100 * (after - before))} pts`
      : `${signed((100 * (after - before)) / Math.abs(before))}%`;
  return <span class={tone}>{text}</span>;
}

/** Two values side by side: at first the last two releases, or the two most common values of another label. */
function Comparison({ label, groups }: { label: string; groups: Group<Stats>[] }) {
  const names = groups.slice(0, CHOICES).map(({ name }) => name);
  const sorted = names.toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  const [usualA = '', usualB = ''] = label === 'release' ? sorted.slice(-2) : names;
  const sides = [route.params.a ?? usualA, route.params.b ?? usualB].map((value) =>
    groups.find(({ name }) => name === value),
  );
  const [a, b] = sides;
  const scores = new Set(sides.flatMap((side) => side?.stats.scores.map(({ name }) => name) ?? []));
  const measures: Measure<Stats>[] = [
    count('Runs'),
    SUCCESS,
    MEDIAN,
    P95,
    COST_PER_RUN,
    ...[...scores].map(meanScore),
  ];
  if (groups.length < 2) {
    return (
      <Card title="Side by side">
        <Note>“{label}” needs two values to compare.</Note>
      </Card>
    );
  }
  return (
    <Card title="Side by side">
      <table class="comparison">
        <thead>
          <tr>
            <th>{label}</th>
            <th>
              <ParamSelect param="a" label="First value" fallback={usualA} options={asOptions(sorted)} />
            </th>
            <th>
              <ParamSelect param="b" label="Second value" fallback={usualB} options={asOptions(sorted)} />
            </th>
            <th>Change</th>
          </tr>
        </thead>
        <tbody>
          {measures.map((measure) => (
            <tr key={measure.title}>
              <td title={measure.title}>{measure.title}</td>
              {sides.map((side, index) => (
                <td key={index}>
                  {side ? <Figure measure={measure} of={side.stats} among={side.among} /> : '–'}
                </td>
              ))}
              <td>{a && b && <Change measure={measure} from={a.stats} to={b.stats} />}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

export function LabelTables({ labelKeys, since, readAt }: Overview) {
  const chosen =
    route.params.by ?? USUAL_KEYS.find((key) => labelKeys.includes(key)) ?? (labelKeys[0] as string);
  const { data, error } = useAnswer(
    async (watch) => ({
      key: chosen,
      since,
      ...(await watch.query(ByLabelDocument, { since, key: chosen })),
    }),
    [chosen],
    { revision: readAt },
  );
  const key = data?.key ?? chosen;
  const groups = (error ? [] : (data?.runStatsBy ?? [])).flatMap(({ labels, stats }) => {
    const [name] = Object.values(labels);
    return name ? { name, stats, among: { ...runsSince(data?.since ?? null), [LABEL + key]: name } } : [];
  });
  const lacking = data?.runStatsBy.find(({ labels }) => Object.keys(labels).length === 0)?.stats.count;
  const unpriced = groups.reduce((sum, { stats }) => sum + stats.unpriced, 0);
  const notes = [
    lacking && `Leaves out ${plural(lacking, 'run')} without this label.`,
    unpriced && `Cost leaves out ${plural(unpriced, 'model call')} with no price.`,
  ];
  const choice = (
    <Select
      label="Label"
      value={chosen}
      options={asOptions(labelKeys)}
      onChange={(by) => setParams({ by, a: null, b: null })}
    />
  );
  const measures: Measure<Stats>[] = [count('Runs'), SUCCESS, outcome('failed'), MEDIAN, TOKENS, COST];
  return (
    <div class="pair">
      <Card title="By label" controls={choice} note={notes.filter(Boolean).join(' ')}>
        <Problem error={error} />
        {!data && !error && <Loading />}
        {data && !error && (
          <MeasureTable
            noun={key}
            groups={groups}
            measures={measures}
            empty="No run in this period has this label."
          />
        )}
      </Card>
      {data && !error && <Comparison label={key} groups={groups} />}
    </div>
  );
}
