import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { isOutage } from '../../client/errors.js';
import { type Client, type ClientError, createClient } from '../../client/index.js';
import { SERVER_URL, session } from '../data/session.js';

/** For a user who signed in with the read token. It is kept in memory only, so a reload forgets it. */
let writer: Client | undefined;

interface Props {
  title: string;
  /** The word on the button that confirms. */
  action: string;
  dangerous?: boolean;
  write(client: Client, fields: FormData): Promise<unknown>;
  onClose(): void;
  children: ComponentChildren;
}

/** A form that changes the store. If the server wants its own token for that, it asks for it. */
export function WriteDialog({ title, action, dangerous, write, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const tokenInput = useRef<HTMLInputElement>(null);
  const [state, setState] = useState({ busy: false, needsToken: false, problem: '' });
  /** Whether the user has tried to cancel the request that is under way. */
  const [tooLate, setTooLate] = useState(false);
  useEffect(() => dialog.current?.showModal(), []);
  useEffect(() => tokenInput.current?.focus(), [state.needsToken]);

  async function submit(fields: FormData): Promise<void> {
    setState({ ...state, busy: true, problem: '' });
    const token = fields.get('token') as string | null;
    try {
      const client = token ? createClient({ url: SERVER_URL, token }) : (writer ?? session.client);
      await write(client, fields);
      if (token) writer = client;
      dialog.current?.close();
    } catch (error) {
      const { code, message } = error as ClientError;
      const refused =
        session.access?.kind === 'READ_TOKEN' && (code === 'FORBIDDEN' || code === 'UNAUTHENTICATED');
      const refusal = token ? "That is not the server's token." : "This needs the server's token.";
      const failure = isOutage(error as Error) ? `${message} The request may still take effect.` : message;
      setState({
        busy: false,
        needsToken: refused || state.needsToken,
        problem: refused ? refusal : failure,
      });
      setTooLate(false);
    }
  }

  /** A request that was sent cannot be called back. The dialog says so before it lets the user leave. */
  function cancel(event: Event): void {
    event.preventDefault();
    if (state.busy && !tooLate) setTooLate(true);
    else dialog.current?.close();
  }

  return (
    <dialog ref={dialog} class="card" aria-label={title} onCancel={cancel} onClose={onClose}>
      <form
        class="prompt"
        onSubmit={(event) => {
          event.preventDefault();
          void submit(new FormData(event.currentTarget));
        }}
      >
        <h1>{title}</h1>
        {children}
        {state.problem && (
          <p class="danger" role="alert">
            {state.problem}
          </p>
        )}
        {tooLate && (
          <p class="danger" role="alert">
            It is too late to cancel. The request has been sent, and closing this does not stop it.
          </p>
        )}
        {state.needsToken && (
          <label>
            The server's token
            <input ref={tokenInput} name="token" type="password" required />
          </label>
        )}
        <footer>
          <button type="button" onClick={cancel}>
            {tooLate ? 'Close' : 'Cancel'}
          </button>
          <button type="submit" class={`primary ${dangerous ? 'dangerous' : ''}`} disabled={state.busy}>
            {action}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
