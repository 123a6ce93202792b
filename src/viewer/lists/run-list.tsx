import { useMemo } from 'preact/hooks';
import { openRun, route } from '../data/route.js';
import { useWatch } from '../data/watch.js';
import { plural, runName, score } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { isFiltered, rankingOf, runFilterOf } from './criteria.js';
import { ResultList, Row } from './result-list.js';
import { RunSource } from './run-source.js';
import { Welcome } from './welcome.js';

export function RunList() {
  const { params } = route;
  const [source, watch] = useWatch(
    (watch) => new RunSource(watch, runFilterOf(params), rankingOf(params)),
    [],
  );
  const runs = useMemo(() => (source.ready ? source.runs() : undefined), [watch.version]);
  if (runs?.length === 0 && !isFiltered(params) && !params.run) return <Welcome />;
  return (
    <ResultList
      noun="run"
      items={runs}
      hasMore={source.hasMore}
      error={watch.error}
      selected={params.run}
      loadMore={() => source.loadMore()}
      open={({ id }) => openRun(id)}
    >
      {(run) => (
        <Row
          {...run}
          title={runName(run)}
          time={run.startedAt}
          usage={run.totalUsage}
          errors={run.totalErrorCount}
        >
          {run.parentRun && <Icon name="delegate" label="Delegate" />}
          <span class="clip">{run.agentNames.join(', ') || plural(run.eventCount, 'event')}</span>
          {run.scores
            .filter(({ name }) => name === params.score)
            .map(({ name, value }) => (
              <b key={name} title={name}>
                {score(value)}
              </b>
            ))}
        </Row>
      )}
    </ResultList>
  );
}
