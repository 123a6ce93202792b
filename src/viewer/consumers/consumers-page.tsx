import { useState } from 'preact/hooks';
import { useQuery } from '../data/use-answer.js';
import { ConsumersDocument } from '../generated/graphql.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Loading, Note, Problem } from '../ui/parts.js';
import { ConsumerCard } from './consumer-card.js';

/** A consumer's state is no event, so nothing announces its changes. */
const CHECK_MS = 2000;

export function ConsumersPage() {
  const [revision, setRevision] = useState(0);
  const { data, error } = useQuery(
    ConsumersDocument,
    {},
    { revision, follow: (watch, refresh) => watch.every(CHECK_MS, async () => document.hidden || refresh()) },
  );
  return (
    <main class="overview consumers scrolls">
      <div class="heading">
        <h1>Consumers</h1>
        <GraphiQLLink document={ConsumersDocument} variables={{}} />
      </div>
      <Problem error={error} />
      {!data && !error && <Loading />}
      {data?.consumers.length === 0 && (
        <Note>
          Nothing consumes these events yet. Webhooks and consumers in the server's configuration show here,
          and so does each program that calls <code>client.consume</code>.
        </Note>
      )}
      {data?.consumers.map((consumer) => (
        <ConsumerCard
          key={consumer.name}
          consumer={consumer}
          onChange={() => setRevision((count) => count + 1)}
        />
      ))}
    </main>
  );
}
