import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { currentUser, openSession } from './backend.js';
import { SignIn } from './sign-in.js';

const RETRY_MS = 2000;
const root = createRoot(document.getElementById('root') as HTMLElement);

async function start(): Promise<void> {
  try {
    const user = await currentUser();
    root.render(<StrictMode>{user ? <App session={openSession(user)} /> : <SignIn />}</StrictMode>);
  } catch {
    root.render(
      <div className="welcome">
        <p role="alert">The service cannot be reached. This page keeps trying.</p>
      </div>,
    );
    setTimeout(start, RETRY_MS);
  }
}

await start();
