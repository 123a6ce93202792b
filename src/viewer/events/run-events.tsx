import { useMemo, useState } from 'preact/hooks';
import type { LiveRun } from '../../client/index.js';
import { compareText } from '../../client/views/shapes.js';
import { route } from '../data/route.js';
import { useWatch } from '../data/watch.js';
import { type EventRowFragment, EventsDocument } from '../generated/graphql.js';
import { useMatchingEvents } from '../search/matching-events.js';
import { ParamInput } from '../ui/inputs.js';
import { Loading, Note, Problem } from '../ui/parts.js';
import { EventList } from './event-list.js';

const byTime = (a: EventRowFragment, b: EventRowFragment) => compareText(a.timestamp, b.timestamp);

function AllEvents({ runId }: { runId: string }) {
  const [erasures, setErasures] = useState(0);
  const [received, watch] = useWatch(
    (watch) => {
      const received: EventRowFragment[] = [];
      watch.subscribe(EventsDocument, { filter: { runId } }, ({ events }) => received.push(events));
      watch.onErased((id) => (id ?? runId) === runId && setErasures(erasures + 1));
      return received;
    },
    [runId, erasures],
  );
  const events = useMemo(() => received.sort(byTime).slice(), [received, watch.version]);
  return (
    <>
      <Problem error={watch.error} />
      {events.length === 0 && <Loading />}
      <EventList events={events} follows />
    </>
  );
}

function MatchingEvents({ run, text }: { run: LiveRun; text: string }) {
  const { events, error } = useMatchingEvents(run, text);
  return (
    <>
      <Problem error={error} />
      {!events && !error && <Loading />}
      {events?.length === 0 && <Note>No events match.</Note>}
      {events && <EventList events={events} follows />}
    </>
  );
}

/** The events of a run, by timestamp. */
export function RunEvents({ run }: { run: LiveRun }) {
  const text = route.params.find?.trim();
  return (
    <>
      <search class="toolbar">
        <ParamInput param="find" label="Find in this run" shortcut="f" />
      </search>
      {text ? <MatchingEvents run={run} text={text} /> : <AllEvents runId={run.id} />}
    </>
  );
}
