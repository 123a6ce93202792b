import { generateId } from 'ai';
import { useConversations } from 'eventail/react';
import { useState, useSyncExternalStore } from 'react';
import { changeUser, type Session } from './backend.js';
import { Chat } from './chat.js';

// The open conversation is in the address, so a reload or a copied link comes back to it.
const startConversation = () => location.assign(`#${generateId()}`);
if (!location.hash) location.replace(`#${generateId()}`);

function onHashChange(listener: () => void) {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export function App({ session }: { session: Session }) {
  const threadId = useSyncExternalStore(onHashChange, () => location.hash.slice(1) || 'first');
  const { conversations } = useConversations(session.eventail);
  const [isStuck, setStuck] = useState(false);
  const signOut = () => changeUser().catch(() => setStuck(true));
  return (
    <div className="app">
      <nav aria-label="Conversations">
        <h1>Day planner</h1>
        <button type="button" className="quiet" onClick={startConversation}>
          + New conversation
        </button>
        <ul>
          {conversations.map(({ id, title }) => (
            <li key={id}>
              <a href={`#${id}`} aria-current={id === threadId ? 'page' : undefined}>
                {title ?? 'Untitled'}
              </a>
            </li>
          ))}
        </ul>
        <span className="user">{session.user}</span>
        <button type="button" className="quiet" onClick={signOut}>
          Sign out
        </button>
        {isStuck && <p role="alert">You are still signed in. Try again shortly.</p>}
      </nav>
      <Chat key={threadId} session={session} threadId={threadId} />
    </div>
  );
}
