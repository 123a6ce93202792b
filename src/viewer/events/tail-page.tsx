import { useMemo } from 'preact/hooks';
import { route } from '../data/route.js';
import { useQuery } from '../data/use-query.js';
import { useWatch, type Watch } from '../data/watch.js';
import {
  type EventFilter,
  type EventRowFragment,
  EventsDocument,
  EventTypesDocument,
  LatestEventsDocument,
  LiveTailDocument,
} from '../generated/graphql.js';
import { EventInspector } from '../inspector/event-inspector.js';
import { plural, whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Icon } from '../ui/icon.js';
import { Note, ParamInput, Problem } from '../ui/parts.js';
import { EventList } from './event-list.js';

const KEPT = 10_000;

/** The latest events that match a filter. Pausing holds what is shown, and the rest goes on arriving. */
class Tail {
  ready = false;
  /** How many have arrived during this pause. */
  waiting = 0;
  #held: EventRowFragment[] | undefined;
  #events: EventRowFragment[] = [];

  constructor(
    private readonly watch: Watch,
    filter: EventFilter,
  ) {
    void watch.run(async () => {
      const { events } = await watch.query(LatestEventsDocument, { filter });
      this.#events = events.nodes;
      this.ready = true;
      watch.subscribe(EventsDocument, { filter, after: events.headCursor }, ({ events: event }) => {
        if (this.#events.push(event) === 2 * KEPT) this.#events.splice(0, KEPT);
        this.waiting++;
      });
    });
  }

  get paused(): boolean {
    return this.#held !== undefined;
  }

  /** Newest first. */
  shown(): EventRowFragment[] {
    return this.#held ?? this.#events.slice(-KEPT).reverse();
  }

  pause(paused: boolean): void {
    if (paused === this.paused) return;
    this.#held = paused ? this.shown() : undefined;
    this.waiting = 0;
    this.watch.changed();
  }
}

export function TailPage() {
  const { types = '', q = '', event } = route.params;
  const filter = { types: types.split(/[\s,]+/).filter(Boolean), text: q.trim() };
  const [tail, watch] = useWatch((watch) => new Tail(watch, filter), [JSON.stringify(filter)]);
  const events = useMemo(() => tail.shown(), [tail, tail.ready, watch.version]);
  const known = useQuery(EventTypesDocument, {}).data?.eventTypes ?? [];
  return (
    <main class="panes">
      <section class="tail">
        <search class="toolbar">
          <ParamInput param="types" label="Types: tool_*, error" shortcut="t" list="types" />
          <datalist id="types">
            {known.map(({ type }) => (
              <option key={type} value={type} />
            ))}
          </datalist>
          <ParamInput param="q" label="Search events" shortcut="/" />
          <button type="button" class="hold" aria-keyshortcuts="p" onClick={() => tail.pause(!tail.paused)}>
            <Icon name={tail.paused ? 'play' : 'pause'} />
            {tail.paused ? 'Resume' : 'Pause'}
          </button>
          <span class="count">
            {tail.paused ? `${whole(tail.waiting)} waiting` : `Latest ${plural(events.length, 'event')}`}
          </span>
          <GraphiQLLink document={LiveTailDocument} variables={{ filter }} />
        </search>
        <Problem error={watch.error} />
        {tail.ready && events.length === 0 && <Note>Waiting for {(types || q) && 'matching '}events…</Note>}
        <EventList key={JSON.stringify(filter)} events={events} onSelect={() => tail.pause(true)} />
      </section>
      {event && <EventInspector key={event} id={event} />}
    </main>
  );
}
