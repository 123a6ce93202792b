import { type Params, route, select } from '../data/route.js';
import type { EventRowFragment } from '../generated/graphql.js';
import { marked } from '../search/marked.js';
import { eventTime } from '../ui/format.js';
import { WindowedList } from '../ui/windowed-list.js';

/** Each type takes the colour of the spans that it belongs to. */
const TONES = Object.entries({
  FAILED: /error|^loop_detected$/,
  TOOL: /^tool_/,
  MODEL: /^(?:model_|stream_|text_delta$|reasoning_delta$)/,
  AGENT: /^(?:agent|external_agent|run)_/,
});

export function EventType({ type, isFailure }: { type: string; isFailure?: boolean }) {
  const [tone = ''] = isFailure ? ['FAILED'] : (TONES.find(([, pattern]) => pattern.test(type)) ?? []);
  return <span class={`type clip ${tone}`}>{type}</span>;
}

interface Props {
  events: readonly EventRowFragment[];
  follows?: boolean;
  /** Further parameters that selecting an event sets. */
  selecting?(): Params;
  onNearEnd?(): void;
}

export function EventList({ events, selecting, ...rest }: Props) {
  const ends = [events[0], events.at(-1)];
  const timeLength = Math.max(...ends.map((event) => (event ? eventTime(event.timestamp).length : 0)));
  return (
    <WindowedList
      label="Events"
      class="event-list"
      items={events}
      rowHeight={30}
      selected={route.params.event}
      onSelect={({ id }) => select({ ...selecting?.(), event: id, span: null })}
      {...rest}
    >
      {(event) => (
        <>
          <time style={{ minWidth: `${timeLength * 0.88}ch` }}>{eventTime(event.timestamp)}</time>
          <EventType {...event} />
          <span class="agent clip">{event.agentName}</span>
          <span class="summary clip">
            {event.isFailure && !/error/.test(event.type) && <b class="danger">Failed </b>}
            {marked(event.summary)}
          </span>
        </>
      )}
    </WindowedList>
  );
}
