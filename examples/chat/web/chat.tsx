import { useState } from 'react';
import type { Session } from '../server/api.js';
import { backend } from './backend.js';
import { Composer } from './composer.js';
import { useThread } from './eventail.js';
import { TurnView } from './turn.js';

const CONNECTION = {
  connecting: 'Connecting',
  connected: 'Live',
  reconnecting: 'Reconnecting',
  closed: 'Offline',
};

export function Chat({ session }: { session: Session }) {
  const { status, connection, error, turns, hasOlder, loadingOlder, loadOlder, retry } = useThread(
    session.threadId,
  );

  // A message shows from the moment that the backend takes it, until its turn arrives.
  const [sent, setSent] = useState<{ runId: string; text: string } | null>(null);
  if (sent && turns.some(({ id }) => id === sent.runId)) setSent(null);
  const send = async (text: string) => setSent({ ...(await backend.send(text)), text });

  return (
    <div className="chat">
      <header>
        <h1>Day planner</h1>
        <span className={`connection ${connection}`} role="status">
          {CONNECTION[connection]}
        </span>
        <span className="user">{session.user}</span>
        <button
          type="button"
          className="quiet"
          onClick={() => backend.signOut().then(() => location.reload())}
        >
          Sign out
        </button>
      </header>

      <main>
        <div className="turns" role="log">
          {status === 'absent' && !sent && (
            <div className="welcome">
              <h2>Where to, {session.user}?</h2>
              <p>Try “Plan a day in Porto”, and reload the page while I answer.</p>
            </div>
          )}
          {hasOlder && (
            <button type="button" className="quiet" disabled={loadingOlder} onClick={loadOlder}>
              Show earlier messages
            </button>
          )}
          {turns.map((turn) => (
            <TurnView key={turn.id} turn={turn} />
          ))}
          {sent && <p className="request">{sent.text}</p>}
          {status === 'error' && (
            <p role="alert">
              {error?.message}{' '}
              <button type="button" className="quiet" onClick={retry}>
                Try again
              </button>
            </p>
          )}
        </div>
      </main>

      <Composer onSend={send} busy={sent !== null || turns.at(-1)?.status === 'RUNNING'} />
    </div>
  );
}
