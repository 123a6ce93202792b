import { openRun, route } from '../data/route.js';
import { usePages } from '../data/use-pages.js';
import { CallsDocument } from '../generated/graphql.js';
import { runName } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { rankingOf, spanFilterOf } from './criteria.js';
import { ResultList, Row } from './result-list.js';

/** The calls of one model, tool or agent, each of which opens in its run. */
export function CallList() {
  const question = { filter: spanFilterOf(route.params), orderBy: rankingOf(route.params) };
  const pages = usePages(
    async (watch, after) => (await watch.query(CallsDocument, { ...question, after })).spans,
  );
  return (
    <ResultList
      noun="call"
      {...pages}
      query={<GraphiQLLink document={CallsDocument} variables={question} />}
      selected={route.params.span}
      open={({ id, run }) => ({ ...openRun(run?.id ?? null), [run ? 'span' : 'event']: id })}
    >
      {(call) => (
        <Row {...call} title={call.run ? runName(call.run) : 'Outside any run'} time={call.startedAt}>
          <span class="clip">{call.name}</span>
        </Row>
      )}
    </ResultList>
  );
}
