import { useEffect, useRef, useState } from 'preact/hooks';
import type { ClientError } from '../client/index.js';
import logo from '../pages/logo.svg';
import { session } from './data/session.js';

const REFUSED = 'The server did not accept that token.';

export function TokenPrompt() {
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState(session.refused ? REFUSED : '');
  const [busy, setBusy] = useState(false);
  useEffect(() => input.current?.focus(), []);
  return (
    <main class="centered">
      <form
        class="card prompt"
        onSubmit={(event) => {
          event.preventDefault();
          setBusy(true);
          setProblem('');
          const token = input.current?.value.trim() ?? '';
          session.signIn(token).catch(({ code, message }: ClientError) => {
            // The server says why it refuses a key. What it says of other tokens is for programs.
            setProblem(code === 'UNAUTHENTICATED' && !token.startsWith('evk_') ? REFUSED : message);
            setBusy(false);
          });
        }}
      >
        <img src={logo} alt="" width="32" height="32" />
        <h1>This server needs a token or key</h1>
        <p>
          Enter a key with the permission READ, or the server's <code>--token</code> or{' '}
          <code>--read-token</code>. The viewer and GraphiQL keep it until you close this tab.
        </p>
        <p>If this page is part of an app, sign in there and reload.</p>
        <input
          ref={input}
          type="password"
          aria-label="Token or key"
          placeholder="Token or key"
          required
          pattern="[ -~]+"
          title="A token has only ASCII characters."
        />
        {problem && (
          <p class="danger" role="alert">
            {problem}
          </p>
        )}
        <button type="submit" class="primary" disabled={busy}>
          {busy ? 'Checking…' : 'Continue'}
        </button>
      </form>
    </main>
  );
}
