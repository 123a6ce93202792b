// A stand-in for your own sign-in. It believes whatever name a visitor gives, so replace it before you deploy.

import type { IncomingMessage, ServerResponse } from 'node:http';

export function signIn(response: ServerResponse, user: string): void {
  const cookie = new URLSearchParams({ chat_user: user });
  response.setHeader('set-cookie', `${cookie}; Path=/; HttpOnly; SameSite=Strict`);
}

export function signOut(response: ServerResponse): void {
  response.setHeader('set-cookie', 'chat_user=; Path=/; Max-Age=0');
}

export function userOf(request: IncomingMessage): string | null {
  return new URLSearchParams(request.headers.cookie?.replaceAll('; ', '&')).get('chat_user') || null;
}
