import { useMemo } from 'preact/hooks';
import { hrefWith, openRun, route } from '../data/route.js';
import { useWatch } from '../data/watch.js';
import { RunsDocument } from '../generated/graphql.js';
import { plural, runName, score } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Icon } from '../ui/icon.js';
import { Note } from '../ui/parts.js';
import { isFiltered, rankingOf, runFilterOf } from './criteria.js';
import { ResultList, Row } from './result-list.js';
import { RunSource } from './run-source.js';
import { Welcome } from './welcome.js';

export function RunList() {
  const { params } = route;
  const [filter, orderBy] = [runFilterOf(params), rankingOf(params)];
  const [source, watch] = useWatch((watch) => new RunSource(watch, filter, orderBy), []);
  const runs = useMemo(() => (source.ready ? source.runs() : undefined), [watch.version]);
  if (runs?.length === 0 && !isFiltered(params) && !params.run) return <Welcome />;
  // "Run tests" may be words that were said, or how the list names a run with the id "tests" and no title.
  const id = /^Run (\S+)$/.exec(filter.search ?? '')?.[1];
  if (runs?.length === 0 && id) {
    return (
      <Note>
        No runs match. <a href={hrefWith({ q: id })}>Search for “{id}” alone</a>
      </Note>
    );
  }
  return (
    <ResultList
      noun="run"
      items={runs}
      hasMore={source.hasMore}
      error={watch.error}
      selected={params.run}
      loadMore={() => source.loadMore()}
      query={<GraphiQLLink document={RunsDocument} variables={{ filter, orderBy }} />}
      open={({ id }) => openRun(id)}
    >
      {(run) => (
        <Row
          {...run}
          title={runName(run)}
          time={run.startedAt}
          usage={run.totalUsage}
          unpriced={run.totalUnpriced}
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
