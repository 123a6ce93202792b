import { createClient } from 'eventail/client';

/** Filled in by Vite; see start.ts. */
declare const EVENTAIL_URL: string;

/** An error whose message is meant for the user. */
export class Problem extends Error {}

/** Loads the page anew, and without its conversation's address, under which the next user must not write. */
const startOver = () => location.replace('/');

/** Signing in or out starts every tab over, so one user's token and messages never outlive their session. */
const tabs = new BroadcastChannel('session');
tabs.onmessage = startOver;

/** `fetch`, but it rejects with a {@link Problem} unless all went well or the chat has something to say of it. */
export async function request(url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch((error) => {
    throw init?.signal?.aborted ? error : new Problem('The service cannot be reached. Try again shortly.');
  });
  if (response.status === 401) startOver();
  if (response.ok || response.status === 409) return response;
  const isOwn = response.headers.get('content-type')?.startsWith('text/plain');
  throw new Problem(isOwn ? await response.text() : 'The service is not available. Try again shortly.');
}

export async function currentUser(): Promise<string | null> {
  return (await request('/api/session')).json();
}

/** Signs in, or out without a name. */
export async function changeUser(name?: string): Promise<void> {
  await request(
    '/api/session',
    name === undefined ? { method: 'DELETE' } : { method: 'POST', body: JSON.stringify({ name }) },
  );
  tabs.postMessage(null);
  startOver();
}

export function openSession(user: string) {
  // A tab that was asleep may have missed a sign-out, and its token would still show and steer that user's runs.
  document.addEventListener('visibilitychange', async () => {
    if (!document.hidden && (await currentUser().catch(() => user)) !== user) startOver();
  });
  const headers = { 'x-chat-user': encodeURIComponent(user) };
  // The client asks for a token when it first needs one, and again before each expires.
  const token = async () => (await request('/api/token', { method: 'POST', headers })).json();
  return { user, headers, eventail: createClient({ url: EVENTAIL_URL, token }) };
}

export type Session = ReturnType<typeof openSession>;
