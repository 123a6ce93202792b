import { watchThread } from '../../client/index.js';
import { hrefWith } from '../data/route.js';
import { useQuery } from '../data/use-answer.js';
import { useStore } from '../data/use-store.js';
import { ThreadDocument } from '../generated/graphql.js';
import { Labels } from '../ui/chips.js';
import { shortId, shortTime, whole } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Cost, Facts, Loading, Note, Problem } from '../ui/parts.js';
import { TurnView } from './turn.js';

export const threadName = (thread: { id: string; title: string | null }) =>
  thread.title || `Thread ${shortId(thread.id)}`;

function ThreadHeader({ id, revision }: { id: string; revision: unknown }) {
  const thread = useQuery(ThreadDocument, { id }, { revision, restMs: 1000 }).data?.thread;
  if (!thread) return null;
  return (
    <header class="run-head">
      <h1 class="clip">{threadName(thread)}</h1>
      <Facts
        class="figures"
        of={{
          Started: shortTime(thread.startedAt),
          Turns: whole(thread.runCount),
          Tokens: thread.usage.totalTokens !== null && whole(thread.usage.totalTokens),
          Cost: thread.usage.cost !== null && <Cost of={thread.usage} />,
          Errors: thread.errorCount > 0 && <span class="danger">{whole(thread.errorCount)}</span>,
          'Thread id': <code title={id}>{id}</code>,
        }}
      />
      <div class="chips">
        <Labels labels={thread.labels} page="threads" />
      </div>
    </header>
  );
}

export function ThreadView({ id, covered }: { id: string; covered: boolean }) {
  const [{ status, error, turns, hasOlder, loadingOlder }, store] = useStore(
    (client) => watchThread(client, id),
    [id],
  );
  return (
    <section class={`thread ${covered ? 'covered' : ''}`} inert={covered}>
      <a class="link back" href={hrefWith({ thread: null })}>
        <Icon name="back" />
        All threads
      </a>
      <Problem error={status === 'error' ? error?.message : undefined} />
      {status === 'loading' && <Loading />}
      {status === 'absent' && <Note>This server has no thread “{id}”. It will show here if it begins.</Note>}
      {turns.length > 0 && (
        <>
          <ThreadHeader id={id} revision={turns} />
          <div class="from-end scrolls">
            <div class="turns">
              {hasOlder && (
                <button type="button" class="older" disabled={loadingOlder} onClick={store.loadOlder}>
                  Show earlier turns
                </button>
              )}
              {turns.map((turn) => (
                <TurnView key={turn.id} turn={turn} />
              ))}
            </div>
          </div>
        </>
      )}
    </section>
  );
}
