import type { Session } from '../server/api.js';

async function request<Reply>(method: string, path: string, body?: object): Promise<Reply> {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body) });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

export const backend = {
  session: () => request<Session | null>('GET', 'session'),
  signIn: (name: string) => request<Session>('POST', 'session', { name }),
  signOut: () => request<null>('DELETE', 'session'),
  token: () => request<string>('POST', 'token'),
  send: (text: string) => request<{ runId: string }>('POST', 'messages', { text }),
};
