import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { currentUser, openSession } from './backend.js';
import { SignIn } from './sign-in.js';

const user = await currentUser();

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>{user ? <App session={openSession(user)} /> : <SignIn />}</StrictMode>,
);
