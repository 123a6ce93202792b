import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { backend } from './backend.js';
import { Chat } from './chat.js';
import { SignIn } from './sign-in.js';

// Signing in or out reloads the page, so one user's token and turns never outlive their session.
const session = await backend.session();

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>{session ? <Chat session={session} /> : <SignIn />}</StrictMode>,
);
