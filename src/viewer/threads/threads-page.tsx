import { openRun, route } from '../data/route.js';
import { usePages } from '../data/use-pages.js';
import { ThreadsDocument } from '../generated/graphql.js';
import { isFiltered, questionOf, runFilterOf } from '../lists/criteria.js';
import { Filters } from '../lists/filters.js';
import { ResultList, Row } from '../lists/result-list.js';
import { RunView } from '../runs/run-view.js';
import { plural } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Note, Unchosen } from '../ui/parts.js';
import { ThreadView, threadName } from './thread-view.js';

function ThreadList() {
  const filter = { ...runFilterOf(route.params), isRoot: null };
  const pages = usePages(
    async (watch, after) => (await watch.query(ThreadsDocument, { filter, after })).threads,
  );
  if (pages.items?.length === 0 && !isFiltered(route.params))
    return (
      <Note>
        No threads yet. Runs that share a thread id, or a trace's session id, appear here as a conversation.
      </Note>
    );
  return (
    <ResultList
      noun="thread"
      {...pages}
      query={<GraphiQLLink document={ThreadsDocument} variables={{ filter }} />}
      selected={route.params.thread}
      open={({ id }) => ({ ...openRun(null), run: undefined, thread: id })}
    >
      {(thread) => (
        <Row
          title={threadName(thread)}
          time={thread.lastActivityAt}
          usage={thread.usage}
          unpriced={thread.unpriced}
          errors={thread.errorCount}
        >
          <span class="clip">
            {[plural(thread.runCount, 'turn'), thread.labels.user].filter(Boolean).join(' · ')}
          </span>
        </Row>
      )}
    </ResultList>
  );
}

export function ThreadsPage() {
  const { thread, run } = route.params;
  return (
    <main class="panes">
      <section class="runs">
        <Filters of="threads" />
        <ThreadList key={questionOf(route.params)} />
      </section>
      {/* It stays while one of its turns is open, so that Back returns to the same place in it. */}
      {thread && <ThreadView key={thread} id={thread} covered={Boolean(run)} />}
      {run && <RunView key={`run ${run}`} id={run} />}
      {!thread && !run && <Unchosen>Choose a thread to read it as a conversation.</Unchosen>}
    </main>
  );
}
