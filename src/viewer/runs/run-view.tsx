import { hrefWith, openRun, route } from '../data/route.js';
import { useWatch } from '../data/watch.js';
import { RunEvents } from '../events/run-events.js';
import { type RunHeadFragment, WaterfallDocument } from '../generated/graphql.js';
import { EventInspector } from '../inspector/event-inspector.js';
import { SpanInspector } from '../inspector/span-inspector.js';
import { cost, cut, duration, runName, shortTime, whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Icon } from '../ui/icon.js';
import { Facts, Note, Problem, StatusBadge } from '../ui/parts.js';
import { LiveRun } from './live-run.js';
import { Waterfall } from './waterfall.js';

function RunHeader({ run }: { run: RunHeadFragment }) {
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
  const [{ head, tree }, watch] = useWatch((watch) => new LiveRun(watch, id), [id]);
  const { view, span: spanId, event: eventId } = route.params;
  const span = spanId ? tree.spans.get(spanId) : undefined;
  return (
    <>
      <section class="run" data-run={id}>
        <a class="link back" href={hrefWith(openRun(null))}>
          <Icon name="back" />
          All runs
        </a>
        <Problem error={watch.error} />
        {head === null && <Note>This server has no run “{id}”. It will show here if it begins.</Note>}
        {head && (
          <>
            <RunHeader run={head} />
            <nav class="tabs">
              <a href={hrefWith({ view: null })} aria-current={view !== 'events'} aria-keyshortcuts="w">
                Waterfall
              </a>
              <a href={hrefWith({ view: 'events' })} aria-current={view === 'events'} aria-keyshortcuts="e">
                Events <small>{whole(head.eventCount)}</small>
              </a>
              <GraphiQLLink document={WaterfallDocument} variables={{ id }} />
            </nav>
            {view === 'events' ? (
              <RunEvents runId={id} />
            ) : (
              <Waterfall run={head} tree={tree} version={watch.version} />
            )}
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
