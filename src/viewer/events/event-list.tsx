import { route, setParams } from '../data/route.js';
import type { EventRowFragment } from '../generated/graphql.js';
import { timeOfDay } from '../ui/format.js';
import { WindowedList } from '../ui/windowed-list.js';
import { Summary } from './summary.js';

/** Each type takes the colour of the spans that it belongs to. */
const TONES = Object.entries({
  FAILED: /error|^loop_detected$/,
  TOOL: /^tool_/,
  MODEL: /^(?:model_|stream_|text_delta$)/,
  AGENT: /^(?:agent|external_agent|run)_/,
});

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
          <Summary id={event.id} />
        </>
      )}
    </WindowedList>
  );
}
