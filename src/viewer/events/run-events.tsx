import { useMemo } from 'preact/hooks';
import { route } from '../data/route.js';
import { useWatch } from '../data/watch.js';
import { type EventRowFragment, EventsDocument } from '../generated/graphql.js';
import { Note, ParamInput, Problem } from '../ui/parts.js';
import { EventList } from './event-list.js';

const byTime = (a: EventRowFragment, b: EventRowFragment) =>
  Number(a.timestamp > b.timestamp) - Number(a.timestamp < b.timestamp);

/** All the events of a run, by timestamp. */
export function RunEvents({ runId }: { runId: string }) {
  const text = route.params.find?.trim();
  const [received, watch] = useWatch(
    (watch) => {
      const received: EventRowFragment[] = [];
      watch.subscribe(EventsDocument, { filter: { runId, text } }, ({ events }) => received.push(events));
      return received;
    },
    [runId, text],
  );
  const events = useMemo(() => received.sort(byTime).slice(), [received, watch.version]);
  return (
    <>
      <search class="toolbar">
        <ParamInput param="find" label="Find in this run" shortcut="f" />
      </search>
      <Problem error={watch.error} />
      {text && events.length === 0 && <Note>No events match.</Note>}
      <EventList key={text} events={events} follows />
    </>
  );
}
