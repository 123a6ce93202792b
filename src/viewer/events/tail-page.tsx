import { useEffect, useMemo, useRef } from 'preact/hooks';
import { route, setParams } from '../data/route.js';
import { useQuery } from '../data/use-answer.js';
import { useWatch } from '../data/watch.js';
import { EventTypesDocument, LiveTailDocument } from '../generated/graphql.js';
import { EventInspector } from '../inspector/event-inspector.js';
import { plural, whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Icon } from '../ui/icon.js';
import { ParamInput } from '../ui/inputs.js';
import { Loading, Note, Problem } from '../ui/parts.js';
import { EventList } from './event-list.js';
import { Tail } from './tail.js';

/** The selected event may have come from a link or a reload. A live tail pauses at it, and a paused one reads back to it. */
async function keepInView(tail: Tail, id: string): Promise<void> {
  const cursor = await tail.cursorOf(id);
  if (!cursor || route.params.event !== id) return;
  if (tail.pausedAt) await tail.loadBackTo(cursor);
  else setParams({ at: cursor });
}

/** The pause is the route's `at`, a cursor, so it lasts through a filter, a reload and Back. */
export function TailPage() {
  const { types = '', q = '', event, at } = route.params;
  const filter = { types: types.split(/[\s,]+/).filter(Boolean), text: q.trim() };
  // A tail can pause where it stands. To resume, or to pause anywhere else, takes a new one.
  const current = useRef<{ tail?: Tail; number: number }>({ number: 0 }).current;
  if (current.tail && current.tail.pausedAt !== at) current.number++;
  const question = JSON.stringify([filter, current.number]);
  const [tail, watch] = useWatch((watch) => new Tail(watch, filter, at), [question]);
  current.tail = tail;
  useEffect(() => {
    if (event && tail.ready) watch.run(() => keepInView(tail, event));
  }, [tail, tail.ready, event]);
  const { count, orMore } = tail.waiting;
  const events = useMemo(() => tail.shown(), [tail, tail.ready, watch.version]);
  const known = useQuery(EventTypesDocument, {}).data?.eventTypes ?? [];
  return (
    <main class="panes">
      <section class="tail">
        <search class="toolbar">
          <ParamInput
            param="types"
            label="Types"
            placeholder="Types: tool_*, error"
            shortcut="t"
            list="types"
          />
          <datalist id="types">
            {known.map(({ type }) => (
              <option key={type} value={type} />
            ))}
          </datalist>
          <ParamInput param="q" label="Search events" shortcut="/" />
          <button
            type="button"
            class={`hold ${at ? 'primary' : ''}`}
            aria-keyshortcuts="p"
            disabled={!at && !tail.ready}
            onClick={() => setParams(at ? { at: null, event: null } : { at: tail.pause() })}
          >
            <Icon name={at ? 'play' : 'pause'} />
            {at ? 'Resume' : 'Pause'}
          </button>
          <span class="count">
            {at
              ? `Paused, ${whole(count)}${orMore ? '+' : ''} waiting`
              : `Latest ${plural(events.length, 'event')}`}
          </span>
          <GraphiQLLink document={LiveTailDocument} variables={{ filter }} />
        </search>
        <Problem error={watch.error} />
        {!tail.ready && !watch.error && <Loading />}
        {tail.ready && events.length === 0 && (
          <Note>
            {at ? 'No events match up to the pause.' : `Waiting for ${types || q ? 'matching ' : ''}events…`}
          </Note>
        )}
        <EventList
          key={question}
          events={events}
          selecting={() => ({ at: tail.pause() })}
          onNearEnd={() => tail.loadOlder()}
        />
      </section>
      {event && <EventInspector key={event} id={event} />}
    </main>
  );
}
