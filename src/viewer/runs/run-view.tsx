import { useMemo } from 'preact/hooks';
import { type LiveRun, watchRun } from '../../client/index.js';
import { hrefWith, openRun, route } from '../data/route.js';
import { useStore } from '../data/use-store.js';
import { RunEvents } from '../events/run-events.js';
import { WaterfallDocument } from '../generated/graphql.js';
import { EventInspector } from '../inspector/event-inspector.js';
import { SpanInspector } from '../inspector/span-inspector.js';
import { cost, cut, duration, runName, shortTime, whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Icon } from '../ui/icon.js';
import { Facts, Note, Problem, StatusBadge } from '../ui/parts.js';
import { SpanTree } from './span-tree.js';
import { Waterfall } from './waterfall.js';

/** Each takes one of the socket's subscriptions, of which a server allows 200 by default. */
const FOLLOWED_DELEGATES = 100;

function RunHeader({ run }: { run: LiveRun }) {
  const usage = run.totalUsage;
  return (
    <header class="run-head">
      <div class="heading">
        <h1 class="clip" title={run.title ?? undefined}>
          {runName(run)}
        </h1>
        <StatusBadge status={run.status} />
      </div>
      <Facts
        class="figures"
        of={{
          Started: shortTime(run.startedAt),
          Duration: run.durationMs !== null && duration(run.durationMs),
          'Total tokens': usage.totalTokens !== null && whole(usage.totalTokens),
          'Total cost': usage.cost !== null && cost(usage.cost),
          [run.childRuns.length > 0 ? 'Own errors' : 'Errors']: run.errorCount > 0 && (
            <span class="danger">{whole(run.errorCount)}</span>
          ),
          'Delegated by': run.parentRun && (
            <a href={hrefWith(openRun(run.parentRun.id))}>{run.parentRun.id}</a>
          ),
          'Run id': <code>{run.id}</code>,
        }}
      />
      {run.error && <p class="problem">{cut(run.error, 300)}</p>}
    </header>
  );
}

export function RunView({ id }: { id: string }) {
  const { status, run, error } = useStore(
    (client) => watchRun(client, id, { delegates: FOLLOWED_DELEGATES }),
    [id],
  );
  const tree = useMemo(() => new SpanTree(run?.spans ?? []), [run?.spans]);
  const { view, span: spanId, event: eventId } = route.params;
  const span = spanId ? tree.spans.get(spanId) : undefined;
  return (
    <>
      <section class="run" data-run={id}>
        <a class="link back" href={hrefWith(openRun(null))}>
          <Icon name="back" />
          All runs
        </a>
        <Problem error={status === 'error' ? error?.message : undefined} />
        {status === 'absent' && <Note>This server has no run “{id}”. It will show here if it begins.</Note>}
        {run && (
          <>
            <RunHeader run={run} />
            <nav class="tabs">
              <a href={hrefWith({ view: null })} aria-current={view !== 'events'} aria-keyshortcuts="w">
                Waterfall
              </a>
              <a href={hrefWith({ view: 'events' })} aria-current={view === 'events'} aria-keyshortcuts="e">
                Events <small>{whole(run.eventCount)}</small>
              </a>
              <GraphiQLLink document={WaterfallDocument} variables={{ id }} />
            </nav>
            {view === 'events' ? <RunEvents runId={id} /> : <Waterfall run={run} tree={tree} />}
          </>
        )}
      </section>
      {eventId ? (
        <EventInspector key={eventId} id={eventId} />
      ) : (
        span && <SpanInspector key={span.id} span={span} />
      )}
    </>
  );
}
