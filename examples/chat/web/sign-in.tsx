import { useActionState } from 'react';
import { changeUser } from './backend.js';

async function signIn(_: string, form: FormData): Promise<string> {
  try {
    await changeUser(String(form.get('name')));
    return '';
  } catch (error) {
    return (error as Error).message;
  }
}

export function SignIn() {
  const [problem, action] = useActionState(signIn, '');
  return (
    <form className="welcome" action={action}>
      <h1>Day planner</h1>
      <p>Any name will do. Open a private window to be a second user.</p>
      <div className="field">
        <input name="name" aria-label="Your name" placeholder="Your name" maxLength={40} required />
        <button type="submit">Sign in</button>
      </div>
      {problem && <p role="alert">{problem}</p>}
    </form>
  );
}
