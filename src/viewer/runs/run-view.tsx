import { useMemo, useState } from 'preact/hooks';
import { watchRun } from '../../client/index.js';
import { hrefWith, openRun, route } from '../data/route.js';
import { useStore } from '../data/use-store.js';
import { RunEvents } from '../events/run-events.js';
import { WaterfallDocument } from '../generated/graphql.js';
import { EventInspector } from '../inspector/event-inspector.js';
import { Panel } from '../inspector/panel.js';
import { SpanInspector } from '../inspector/span-inspector.js';
import { type Place, RunMatches, usePlaces } from '../search/run-matches.js';
import { whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Icon } from '../ui/icon.js';
import { Loading, Note, Problem } from '../ui/parts.js';
import { RunHeader } from './run-header.js';
import { type RunNotes, useRunNotes } from './run-notes.js';
import { RunText } from './run-text.js';
import { DELEGATE_LINE, SpanTree } from './span-tree.js';
import { Waterfall } from './waterfall.js';

/** Each takes one of the socket's subscriptions, of which a server allows 200 by default. */
const FOLLOWED_DELEGATES = 100;

function Details(props: { tree: SpanTree; notes: RunNotes['spans'] | undefined; places: Place[] }) {
  const { tree, notes, places } = props;
  const { span: id, event } = route.params;
  if (event) return <EventInspector key={event} id={event} />;
  if (!id || id.startsWith(DELEGATE_LINE)) return null;
  const span = tree.spans.get(id);
  if (span)
    return (
      <SpanInspector
        key={id}
        span={span}
        previous={tree.callBefore(span)}
        notes={notes?.get(id)}
        isMatch={places.some((place) => place.span?.id === id)}
      />
    );
  return (
    <Panel param="span" title="Span">
      <Note>This run has no span “{id}”. It will show here if it arrives.</Note>
    </Panel>
  );
}

export function RunView({ id }: { id: string }) {
  const [{ status, run, error }] = useStore(
    (client) => watchRun(client, id, { delegates: FOLLOWED_DELEGATES }),
    [id],
  );
  const tree = useMemo(() => new SpanTree(run?.spans ?? []), [run?.spans]);
  const { data: notes, error: notesError } = useRunNotes(id, run);
  const places = usePlaces(run);
  const folds = useState<ReadonlySet<string>>(new Set());
  const { view, span, event, thread } = route.params;
  return (
    <>
      <section class="run" data-run={id}>
        <a class={`link back ${thread ? 'always' : ''}`} href={hrefWith(openRun(null))}>
          <Icon name="back" />
          {thread ? 'Back to the thread' : 'Back to the list'}
        </a>
        <Problem error={status === 'error' ? error?.message : notesError} />
        {status === 'loading' && <Loading />}
        {status === 'absent' && <Note>This server has no run “{id}”. It will show here if it begins.</Note>}
        {run && (
          <>
            <RunHeader run={run} notes={notes?.run} />
            <RunMatches places={places} />
            <nav class="tabs">
              <a href={hrefWith({ view: null })} aria-current={view !== 'events'} aria-keyshortcuts="w">
                Waterfall
              </a>
              <a href={hrefWith({ view: 'events' })} aria-current={view === 'events'} aria-keyshortcuts="e">
                Events <small>{whole(run.eventCount)}</small>
              </a>
              <GraphiQLLink document={WaterfallDocument} variables={{ id }} />
            </nav>
            {view === 'events' ? (
              <RunEvents run={run} />
            ) : (
              <Waterfall run={run} tree={tree} notes={notes?.spans} folds={folds} />
            )}
            {view !== 'events' && !span && !event && <RunText run={run} />}
          </>
        )}
      </section>
      {run && <Details tree={tree} notes={notes?.spans} places={places} />}
    </>
  );
}
