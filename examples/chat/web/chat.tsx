import { ClientError } from 'eventail/client';
import { useEventailChat } from 'eventail/react';
import { Answer } from './answer.js';
import { Problem, request, type Session } from './backend.js';
import { Composer } from './composer.js';
import { Question } from './question.js';

const CONNECTION = {
  connecting: 'Connecting',
  connected: 'Live',
  reconnecting: 'Reconnecting',
  closed: 'Offline',
};

const ENDINGS: Record<string, string> = {
  stopped: 'You stopped this answer.',
  'cut-off': 'This answer was cut off.',
  failed: 'Something went wrong with this answer.',
};

/** Other errors speak of addresses and tokens, which mean nothing to a user. */
function describe(error: Error): string {
  const isForUser = error instanceof Problem || (error instanceof ClientError && error.code === 'CONFLICT');
  return isForUser ? error.message : 'That did not work. Try again shortly.';
}

export function Chat({ session, threadId }: { session: Session; threadId: string }) {
  const chat = useEventailChat({
    client: session.eventail,
    threadId,
    api: '/api/chat',
    headers: session.headers,
    fetch: request,
    // The backend reads the history from Eventail, so attachments are uploaded once.
    prepareSendMessagesRequest: ({ id, messages }) => ({ body: { id, message: messages.at(-1) } }),
  });
  const { messages, turns, status, error, connection, loading } = chat;
  const running = status === 'submitted' || status === 'streaming';
  const last = messages.at(-1);
  // What became of a turn is said below its answer. Any other error is about what the user just tried.
  const problem = error instanceof Problem || error instanceof ClientError ? describe(error) : undefined;
  const retry = () => (connection === 'closed' ? chat.resumeStream() : chat.regenerate());

  return (
    <div className="chat">
      <header>
        <span className={`connection ${connection}`} role="status">
          {CONNECTION[connection]}
        </span>
      </header>

      <main>
        <div className="turns" role="log" aria-busy={running}>
          {!loading && messages.length === 0 && (
            <div className="welcome">
              <h2>Where to, {session.user}?</h2>
              <p>Try “Plan a day in Porto” or “Book a table in Porto”, and reload the page while I answer.</p>
            </div>
          )}
          {messages.map((message, index) => {
            const turn = turns[message.id];
            const endsTurn = turn && turns[messages[index + 1]?.id]?.runId !== turn.runId;
            return (
              <article key={message.id}>
                {message.role === 'user' ? (
                  <Question message={message} onSend={running ? undefined : chat.sendMessage} />
                ) : (
                  <Answer
                    message={message}
                    turn={turn}
                    eventail={session.eventail}
                    onApproval={chat.addToolApprovalResponse}
                    onRegenerate={running ? undefined : chat.regenerate}
                  />
                )}
                {endsTurn && ENDINGS[turn.status] && <p className="ending">{ENDINGS[turn.status]}</p>}
              </article>
            );
          })}
          {problem && <p role="alert">{problem}</p>}
          {!running && (last?.role === 'user' || connection === 'closed') && (
            <button type="button" className="quiet" onClick={retry}>
              Try again
            </button>
          )}
        </div>
      </main>

      <Composer running={running} onSend={chat.sendMessage} onSteer={chat.steer} onStop={chat.stop} />
    </div>
  );
}
