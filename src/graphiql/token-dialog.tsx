import { Button, Dialog, Input, useGraphiQL, useGraphiQLActions } from '@graphiql/react';
import { forgetToken, readToken, saveToken } from '../pages/token.js';
import { tokenRequest } from './requests/token-request.js';
import { useWatched } from './watched.js';

export function TokenDialog() {
  const { reason } = useWatched(tokenRequest);
  const responseEditor = useGraphiQL((state) => state.responseEditor);
  const { introspect } = useGraphiQLActions();
  const close = () => tokenRequest.set(undefined);

  function use(form: FormData) {
    saveToken(String(form.get('token')).trim());
    // The pane shows the refusal that this token answers.
    if (reason === 'refused') responseEditor?.setValue('');
    close();
    void introspect();
  }

  return (
    <Dialog open={Boolean(reason)} onOpenChange={close}>
      <Dialog.Header>
        {reason === 'refused' ? 'This server needs a token or key' : 'Change the token or key'}
      </Dialog.Header>
      <form className="token-form" action={use}>
        <Dialog.Description>
          Enter a key, or the server's <code>--token</code> or <code>--read-token</code>. It is kept until you
          close this browser tab. An <code>Authorization</code> in the headers editor takes its place. If this
          page is part of an app, sign in there instead.
        </Dialog.Description>
        <Input
          name="token"
          type="password"
          aria-label="Token or key"
          placeholder="Token or key"
          autoComplete="off"
          autoFocus
          required
          pattern="[ -~]+"
          title="A token has only ASCII characters."
        />
        {reason === 'refused' && readToken() && <p role="alert">The server did not accept that token.</p>}
        <div>
          {readToken() && (
            <Button type="button" onClick={forgetToken}>
              Forget token
            </Button>
          )}
          <Button type="submit" variant="primary">
            Continue
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
