import { useMemo, useState } from 'preact/hooks';
import { route } from '../data/route.js';
import { useWatch } from '../data/watch.js';
import { type EventRowFragment, EventsDocument } from '../generated/graphql.js';
import { ParamInput } from '../ui/inputs.js';
import { Loading, Note, Problem } from '../ui/parts.js';
import { EventList } from './event-list.js';

const byTime = (a: EventRowFragment, b: EventRowFragment) =>
  Number(a.timestamp > b.timestamp) - Number(a.timestamp < b.timestamp);

/** All the events of a run, by timestamp. */
export function RunEvents({ runId }: { runId: string }) {
  const text = route.params.find?.trim();
  const [erasures, setErasures] = useState(0);
  const [received, watch] = useWatch(
    (watch) => {
      const received: EventRowFragment[] = [];
      watch.subscribe(EventsDocument, { filter: { runId, text } }, ({ events }) => received.push(events));
      watch.onErased((id) => (id ?? runId) === runId && setErasures(erasures + 1));
      return received;
    },
    [runId, text, erasures],
  );
  const events = useMemo(() => received.sort(byTime).slice(), [received, watch.version]);
  return (
    <>
      <search class="toolbar">
        <ParamInput param="find" label="Find in this run" shortcut="f" />
      </search>
      <Problem error={watch.error} />
      {events.length === 0 && (text ? <Note>No events match.</Note> : <Loading />)}
      <EventList key={text} events={events} follows />
    </>
  );
}
