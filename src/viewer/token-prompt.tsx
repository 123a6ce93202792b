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
          session.signIn(input.current?.value.trim() ?? '').catch(({ code, message }: ClientError) => {
            setProblem(code === 'UNAUTHENTICATED' ? REFUSED : message);
            setBusy(false);
          });
        }}
      >
        <img src={logo} alt="" width="32" height="32" />
        <h1>This server needs a token</h1>
        <p>
          Enter its <code>--read-token</code> or its <code>--token</code>. The viewer and GraphiQL keep it
          until you close this tab.
        </p>
        <p>If this page is part of an app, sign in there and reload.</p>
        <input
          ref={input}
          type="password"
          aria-label="Token"
          placeholder="Token"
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
