import { route, setParams } from '../data/route.js';
import { useAnswer } from '../data/use-answer.js';
import { ByLabelDocument, type RunFiguresFragment } from '../generated/graphql.js';
import { plural } from '../ui/format.js';
import { asOptions, Select } from '../ui/inputs.js';
import { Loading, Problem } from '../ui/parts.js';
import { Comparison } from './comparison.js';
import { COST, count, FAILED, MEDIAN, type Measure, SUCCESS, TOKENS } from './measures.js';
import { runsOf, withLabel } from './selection.js';
import { Card, MeasureTable, tableState } from './table.js';
import type { Overview } from './use-overview.js';

const USUAL_KEYS = ['release', 'user', 'environment', 'service'];
const MEASURES: Measure<RunFiguresFragment>[] = [count('Runs'), SUCCESS, FAILED, MEDIAN, TOKENS, COST];

function OneLabel({ label, labelKeys, selection, readAt }: Overview & { label: string }) {
  const state = tableState('labels', MEASURES, COST);
  const { data, error } = useAnswer(
    async (watch) => {
      const page = { orderBy: state.sortedBy.order ?? null, first: state.rows + 1 };
      const { runStatsBy } = await watch.query(ByLabelDocument, {
        filter: selection.filter,
        key: label,
        ...page,
      });
      const groups = runStatsBy.flatMap(({ labels, stats }) =>
        Object.values(labels).map((name) => ({
          name,
          stats,
          among: runsOf(withLabel(selection, label, name)),
        })),
      );
      const lacking = runStatsBy.find(({ labels }) => Object.keys(labels).length === 0)?.stats.count;
      return { state, groups, lacking };
    },
    [state.sortedBy, state.rows],
    { revision: readAt },
  );
  const shown = data?.groups.slice(0, data.state.rows) ?? [];
  const unpriced = shown.reduce((sum, { stats }) => sum + stats.unpriced, 0);
  const notes = [
    data?.lacking && `Leaves out ${plural(data.lacking, 'run')} without this label.`,
    unpriced && `Cost leaves out ${plural(unpriced, 'model call')} with no price.`,
  ];
  const choice = (
    <Select
      label="Group by label"
      value={label}
      options={asOptions(labelKeys)}
      onChange={(by) => setParams({ by, a: null, b: null })}
    />
  );
  return (
    <div class="pair">
      <Card title="By label" controls={choice} note={notes.filter(Boolean).join(' ')}>
        <Problem error={error} />
        {!data && !error && <Loading />}
        {data && (
          <MeasureTable
            {...data}
            noun={label}
            measures={MEASURES}
            empty="None of these runs has this label."
          />
        )}
      </Card>
      <Comparison
        label={label}
        listed={shown.map(({ name }) => name)}
        selection={selection}
        readAt={readAt}
      />
    </div>
  );
}

export function LabelTables(overview: Overview) {
  const { labelKeys, selection } = overview;
  const unfiltered = labelKeys.filter((key) => !Object.hasOwn(selection.filter.labels ?? {}, key));
  const usual = USUAL_KEYS.find((key) => unfiltered.includes(key)) ?? unfiltered[0] ?? labelKeys[0];
  const label = route.params.by ?? (usual as string);
  return <OneLabel key={label} label={label} {...overview} />;
}
