import { useEffect } from 'preact/hooks';
import { watchThread } from '../../client/index.js';
import { hrefWith, route } from '../data/route.js';
import { useQuery } from '../data/use-answer.js';
import { useStore } from '../data/use-store.js';
import {
  ActivityDocument,
  ConversationDocument,
  ThreadDocument,
  type ThreadQuery,
} from '../generated/graphql.js';
import { searchOf } from '../lists/criteria.js';
import { MarkdownSwitch } from '../text/answer.js';
import { Labels } from '../ui/chips.js';
import { cut, plural, shortId, shortTime, whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Icon } from '../ui/icon.js';
import { Cost, Facts, Loading, Note, Problem } from '../ui/parts.js';
import { useErrorsByTurn, useMatchesByTurn } from './notable-turns.js';
import { TurnView, waterfallOf } from './turn.js';
import { useTarget } from './use-target.js';

export const threadName = (thread: { id: string; title: string | null }) =>
  thread.title || `Thread ${shortId(thread.id)}`;

function ThreadHeader({ thread }: { thread: NonNullable<ThreadQuery['thread']> }) {
  return (
    <header class="run-head">
      <h1 class="clip">{threadName(thread)}</h1>
      <Facts
        class="figures"
        of={{
          Started: shortTime(thread.startedAt),
          Turns: whole(thread.runCount),
          Tokens: thread.usage.totalTokens !== null && whole(thread.usage.totalTokens),
          Cost: thread.usage.cost !== null && <Cost of={thread.usage} unpriced={thread.unpriced} />,
          Errors: thread.errorCount > 0 && <span class="danger">{whole(thread.errorCount)}</span>,
          'Thread id': <code title={thread.id}>{thread.id}</code>,
        }}
      />
      <div class="chips">
        <Labels labels={thread.labels} page="threads" />
      </div>
    </header>
  );
}

/** The id after the current one, or else the first. */
function nextOf(byTurn: ReadonlyMap<string, unknown>, current = ''): string | undefined {
  const ids = [...byTurn.keys()];
  return ids[ids.indexOf(current) + 1] ?? ids[0];
}

export function ThreadView({ id, covered }: { id: string; covered: boolean }) {
  const [state, store] = useStore((client) => watchThread(client, id), [id]);
  const { status, error, turns, hasOlder, loadingOlder } = state;
  const thread = useQuery(
    ThreadDocument,
    { id },
    {
      revision: turns,
      restMs: 1000,
      // A delegate's failure changes no turn.
      follow: (watch, refresh) => watch.subscribe(ActivityDocument, { filter: { threadId: id } }, refresh),
    },
  ).data?.thread;
  const search = searchOf(route.params);
  const errors = useErrorsByTurn(id, thread?.errorCount ?? 0);
  const matches = useMatchesByTurn(id, search, thread);
  const target = useTarget(state, store.loadOlder);
  useEffect(() => target.goTo(nextOf(matches)), [search, matches.size > 0]);
  // While a turn's run covers the thread, the keys are that run's.
  const shortcut = (key: string) => (covered ? {} : { 'aria-keyshortcuts': key, title: `Key: ${key}` });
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
          {thread && <ThreadHeader thread={thread} />}
          <div class="tools">
            {matches.size > 0 && (
              <nav class="matches" aria-label="Matches">
                <span>
                  <mark>{cut(search, 40)}</mark> is in {plural(matches.size, 'turn')}
                </span>
                <button
                  type="button"
                  class="link"
                  {...shortcut('m')}
                  onClick={() => target.goTo(nextOf(matches, target.id))}
                >
                  Next match
                </button>
              </nav>
            )}
            {errors.size > 0 && (
              <button
                type="button"
                class="link danger"
                {...shortcut('n')}
                onClick={() => target.goTo(nextOf(errors, target.id))}
              >
                <Icon name="FAILED" />
                Next failure
              </button>
            )}
            <MarkdownSwitch />
            <GraphiQLLink document={ConversationDocument} variables={{ id }} />
          </div>
          {target.id && target.isTooFar && (
            <p class="notice">
              That turn is much further back.
              <a href={waterfallOf(matches.get(target.id) ?? target.id)}>Open its waterfall</a>
            </p>
          )}
          <div class="from-end scrolls">
            <div class="turns">
              {hasOlder && (
                <button type="button" class="older" disabled={loadingOlder} onClick={store.loadOlder}>
                  Show earlier turns
                </button>
              )}
              {turns.map((turn) => (
                <TurnView
                  key={turn.id}
                  turn={turn}
                  errors={errors.get(turn.id) ?? 0}
                  matchingRun={matches.get(turn.id)}
                  isTarget={turn.id === target.id}
                />
              ))}
            </div>
          </div>
        </>
      )}
    </section>
  );
}
