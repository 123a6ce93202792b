import { useEffect, useRef } from 'preact/hooks';
import logo from '../pages/logo.svg';
import { session } from './data/session.js';

export function TokenPrompt() {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <main class="centered">
      <form
        class="card prompt"
        onSubmit={(event) => {
          event.preventDefault();
          session.signIn(input.current?.value.trim() ?? '');
        }}
      >
        <img src={logo} alt="" width="32" height="32" />
        <h1>This server needs a token</h1>
        <p>
          Enter its <code>--read-token</code> or its <code>--token</code>. The viewer and GraphiQL keep it
          until you close this tab.
        </p>
        <input
          ref={input}
          type="password"
          aria-label="Token"
          placeholder="Token"
          required
          pattern="[ -~]+"
          title="A token has only ASCII characters."
        />
        {session.refused && (
          <p class="danger" role="alert">
            The server did not accept that token.
          </p>
        )}
        <button type="submit" class="primary">
          Continue
        </button>
      </form>
    </main>
  );
}
