import { openRun, route } from '../data/route.js';
import { usePages } from '../data/use-pages.js';
import { FailuresDocument } from '../generated/graphql.js';
import { runName } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { labelsOf, sinceOf } from './criteria.js';
import { ResultList, Row } from './result-list.js';

/** The overview shows this many patterns. One may have slipped down since, so twice as many are looked through. */
export const PATTERNS = 10;

/** The failures of one error pattern, each of which opens in its run. */
export function FailureList() {
  const { failure, span, event } = route.params;
  const labels = labelsOf(route.params);
  const question = {
    filter: { since: sinceOf(route.params), until: route.params.until ?? null },
    runs: labels && { labels },
    patterns: 2 * PATTERNS,
  };
  const pages = usePages(async (watch, after) => {
    const { errorPatterns } = await watch.query(FailuresDocument, { ...question, after });
    return errorPatterns.find(({ pattern }) => pattern === failure)?.events;
  });
  return (
    <ResultList
      noun="failure"
      {...pages}
      query={<GraphiQLLink document={FailuresDocument} variables={question} />}
      selected={event ?? pages.items?.find((item) => span && item.span?.id === span)?.id}
      open={({ id, run, span }) => ({
        ...openRun(run?.id ?? null),
        ...(run && span ? { span: span.id } : { event: id }),
      })}
    >
      {({ run, timestamp, summary }) => (
        <Row status="FAILED" title={run ? runName(run) : 'Outside any run'} time={timestamp}>
          <span class="clip">{summary}</span>
        </Row>
      )}
    </ResultList>
  );
}
