import { href, hrefWith } from '../data/route.js';
import { useQuery } from '../data/use-answer.js';
import { EventType } from '../events/event-list.js';
import { EventDocument, type EventQuery } from '../generated/graphql.js';
import { JsonCard } from '../text/json-tree.js';
import { duration, fullTime, plural, toMs } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Facts, Loading, Note, Problem } from '../ui/parts.js';
import { Panel } from './panel.js';

function Chain({
  chain: { events, root, length, complete },
}: Pick<NonNullable<EventQuery['event']>, 'chain'>) {
  const since = (time: string) => toMs(time) - toMs(root[0]?.timestamp ?? time);
  return (
    <ol class="chain" aria-label="Chain">
      {!complete && <li class="gap">The beginning is missing, or the links form a cycle</li>}
      {length > events.length && <li class="gap">{plural(length - events.length, 'earlier event')}</li>}
      {events.map((event) => (
        <li key={event.id}>
          <a href={hrefWith({ event: event.id })} aria-current={event === events.at(-1)}>
            <EventType type={event.type} />
            <span class="clip">{event.agentName}</span>
            <span class="figure">{since(event.timestamp) > 0 && `+${duration(since(event.timestamp))}`}</span>
          </a>
        </li>
      ))}
    </ol>
  );
}

export function EventInspector({ id }: { id: string }) {
  const { data, error } = useQuery(EventDocument, { id });
  const event = data?.event;
  const bodies = Object.entries({ Details: event?.details, Metadata: event?.metadata });
  return (
    <Panel param="event" title={event && <EventType {...event} />}>
      <Problem error={error} />
      {!data && !error && <Loading />}
      {event === null && <Note>This server has no event “{id}”.</Note>}
      {event && (
        <>
          <Facts
            class="facts"
            of={{
              Time: fullTime(event.timestamp),
              Agent: event.agentName,
              Run: event.runId && (
                <a href={href('runs', { run: event.runId, span: event.span?.id })}>{event.runId}</a>
              ),
              Thread: event.threadId && (
                <a href={href('threads', { thread: event.threadId })}>{event.threadId}</a>
              ),
              Id: id,
            }}
          />
          {bodies
            .filter(([, body]) => Object.keys(body ?? {}).length > 0)
            .map(([title, body]) => (
              <JsonCard key={title} title={title} value={body} />
            ))}
          <h3>Chain</h3>
          <Chain chain={event.chain} />
          <GraphiQLLink document={EventDocument} variables={{ id }} />
        </>
      )}
    </Panel>
  );
}
