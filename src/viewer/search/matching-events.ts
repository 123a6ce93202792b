import type { LiveRun } from '../../client/index.js';
import { compareText } from '../../client/views/shapes.js';
import { fold } from '../../events/text/fold.js';
import { useAnswer } from '../data/use-answer.js';
import type { Watch } from '../data/watch.js';
import { type EventFilter, EventsToSearchDocument, type PlacedEventFragment } from '../generated/graphql.js';
import { rangesIn } from './needle.js';

export const DELTA_TYPES = ['text_delta', 'reasoning_delta'];

type Delta = PlacedEventFragment & { content: string };

async function readEvents(watch: Watch, id: string, filter: EventFilter): Promise<Delta[]> {
  const events: Delta[] = [];
  let after: string | null | undefined;
  do {
    const page = (await watch.query(EventsToSearchDocument, { id, filter, after })).run?.events;
    for (const { payload, ...event } of page?.nodes ?? [])
      events.push({ ...event, content: (payload && 'content' in payload && payload.content) || '' });
    after = page?.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
  } while (after);
  return events;
}

/** The deltas that hold any part of a match in their joined text. */
function matchesIn(stream: readonly Delta[], needle: string): Delta[] {
  const ranges = rangesIn(stream.map(({ content }) => content).join(''), needle);
  let [end, next] = [0, 0];
  return stream.filter(({ content }) => {
    const start = end;
    end += content.length;
    while ((ranges[next]?.end ?? Infinity) <= start) next++;
    return (ranges[next]?.start ?? Infinity) < end;
  });
}

/** The server tests each event alone, and a word may be split over deltas. So each span's streams are joined here. */
async function readMatches(watch: Watch, runId: string, text: string): Promise<PlacedEventFragment[]> {
  const [whole, deltas] = await Promise.all([
    readEvents(watch, runId, { text }),
    readEvents(watch, runId, { types: DELTA_TYPES }),
  ]);
  const streams = Map.groupBy(deltas, ({ type, span }) => `${type} ${span?.id}`);
  const split = [...streams.values()].flatMap((stream) => matchesIn(stream, fold(text)));
  const byId = new Map([...whole, ...split].map((event) => [event.id, event]));
  return [...byId.values()].sort(
    (a, b) => compareText(a.timestamp, b.timestamp) || compareText(a.cursor, b.cursor),
  );
}

/** The events of a run that have a text, by timestamp. Undefined while they are being read. */
export function useMatchingEvents(run: LiveRun | null, text: string) {
  const { data, error } = useAnswer(
    async (watch) => ({ text, events: run && text ? await readMatches(watch, run.id, text) : [] }),
    [run?.id, text],
    { revision: text && run?.eventCount, restMs: 1000 },
  );
  return { events: data?.text === text ? data.events : undefined, error };
}
