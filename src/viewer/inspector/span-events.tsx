import { hrefWith } from '../data/route.js';
import { useQuery } from '../data/use-answer.js';
import { SpanEventsDocument } from '../generated/graphql.js';
import type { Span } from '../runs/span-tree.js';
import { JsonCard } from '../text/json-tree.js';
import { Loading, Problem } from '../ui/parts.js';

/** A span's start and end, as they were sent. */
export function SpanEvents({ span }: { span: Span }) {
  const { data, error } = useQuery(SpanEventsDocument, { id: span.id }, { revision: span.end?.id });
  if (!data) return error ? <Problem error={error} /> : <Loading />;
  return (
    <>
      {Object.entries({ Start: data.span?.start, End: data.span?.end }).map(
        ([title, event]) =>
          event && (
            <section key={title} class="messages" aria-label={title}>
              <h3>
                {title}
                <a href={hrefWith({ event: event.id })}>Event and chain</a>
              </h3>
              {Object.entries({ Details: event.details, Metadata: event.metadata })
                .filter(([, body]) => Object.keys(body ?? {}).length > 0)
                .map(([name, body]) => (
                  <JsonCard key={name} title={name} value={body} />
                ))}
            </section>
          ),
      )}
    </>
  );
}
