import { useMemo } from 'preact/hooks';
import type { LiveRun } from '../../client/index.js';
import { hrefWith, route, select } from '../data/route.js';
import { EventType } from '../events/event-list.js';
import type { PlacedEventFragment } from '../generated/graphql.js';
import { searchOf } from '../lists/criteria.js';
import { cut, whole } from '../ui/format.js';
import { KindTag } from '../ui/parts.js';
import { DELTA_TYPES, useMatchingEvents } from './matching-events.js';

const SHOWN_PLACES = 4;

/** Where a match is read: in the details of a span, or else in those of its event. */
export interface Place {
  event: PlacedEventFragment;
  span: PlacedEventFragment['span'];
}

/** A span's details show its start, its end and what it streamed, but no other event inside it. */
function placeOf(event: PlacedEventFragment): Place {
  const { id, type, span } = event;
  const isShown = DELTA_TYPES.includes(type) || id === span?.id || id === span?.end?.id;
  return { event, span: isShown ? span : null };
}

const paramsOf = ({ span, event }: Place) => ({ span: span?.id, event: span ? null : event.id });

function isSelected({ span, event }: Place): boolean {
  return route.params.event
    ? route.params.event === event.id
    : Boolean(span && route.params.span === span.id);
}

/** The places in a run that have the text of the search box, in order of time. */
export function usePlaces(run: LiveRun | null): Place[] {
  const { events } = useMatchingEvents(run, searchOf(route.params));
  return useMemo(() => {
    const places = (events ?? []).map(placeOf);
    return [...new Map(places.map((place) => [(place.span ?? place.event).id, place])).values()];
  }, [events]);
}

/** Leads from a run that a search has found to the places in it. */
export function RunMatches({ places }: { places: Place[] }) {
  const next = places[places.findIndex(isSelected) + 1] ?? places[0];
  if (!next) return null;
  return (
    <nav class="matches" aria-label="Matches">
      <span>
        <mark>{cut(searchOf(route.params), 40)}</mark> is in
      </span>
      {places.slice(0, SHOWN_PLACES).map((place) => (
        <a
          key={place.event.id}
          class="chip"
          href={hrefWith(paramsOf(place))}
          aria-current={isSelected(place)}
        >
          {place.span ? (
            <>
              <KindTag kind={place.span.kind} />
              <b class="clip">{place.span.name}</b>
            </>
          ) : (
            <EventType {...place.event} />
          )}
        </a>
      ))}
      {places.length > SHOWN_PLACES && <span>and {whole(places.length - SHOWN_PLACES)} more</span>}
      <button
        type="button"
        class="link"
        aria-keyshortcuts="m"
        title="Key: m"
        onClick={() => select(paramsOf(next))}
      >
        Next match
      </button>
    </nav>
  );
}
