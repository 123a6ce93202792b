import { route, setParams } from '../data/route.js';
import type { Watch } from '../data/watch.js';
import { EventDetailsDocument, type EventRowFragment } from '../generated/graphql.js';
import { timeOfDay } from '../ui/format.js';
import { LazyText } from '../ui/lazy-text.js';
import { WindowedList } from '../ui/windowed-list.js';
import { summarize } from './summarize.js';

/** Each type takes the colour of the spans that it belongs to. */
const TONES = Object.entries({
  FAILED: /error|^loop_detected$/,
  TOOL: /^tool_/,
  MODEL: /^(?:model_|stream_|text_delta$)/,
  AGENT: /^(?:agent|external_agent|run)_/,
});

async function readSummary(watch: Watch, id: string): Promise<string> {
  return summarize((await watch.query(EventDetailsDocument, { id })).event?.details);
}

export function EventType({ type }: { type: string }) {
  const [tone = ''] = TONES.find(([, pattern]) => pattern.test(type)) ?? [];
  return <span class={`type clip ${tone}`}>{type}</span>;
}

export function EventList(props: {
  events: readonly EventRowFragment[];
  follows?: boolean;
  onSelect?(): void;
}) {
  return (
    <WindowedList
      label="Events"
      class="event-list"
      items={props.events}
      rowHeight={30}
      follows={props.follows}
      selected={route.params.event}
      onSelect={({ id }) => {
        props.onSelect?.();
        setParams({ event: id, span: null });
      }}
    >
      {(event) => (
        <>
          <time>{timeOfDay(event.timestamp)}</time>
          <EventType type={event.type} />
          <span class="agent clip">{event.agentName}</span>
          <LazyText id={event.id} read={readSummary} />
        </>
      )}
    </WindowedList>
  );
}
