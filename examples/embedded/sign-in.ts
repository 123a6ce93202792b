// A stand-in for your own sign-in. It believes any name, and the name "staff" is the staff's.

import { randomUUID } from 'node:crypto';
import express from 'express';

export interface User {
  name: string;
  isStaff: boolean;
}

const sessions = new Map<string, User>();

/** Who a Cookie header belongs to, if anyone. */
export function userOf(cookies: string | null | undefined): User | undefined {
  const session = /(?:^|; )session=([\w-]+)/.exec(cookies ?? '')?.[1];
  return session ? sessions.get(session) : undefined;
}

export const signIn = express.Router().post('/sign-in', express.urlencoded(), (request, response) => {
  const name = String(request.body?.name ?? '').trim();
  if (!name) return response.status(400).send('Give a name.');
  const session = randomUUID();
  const isStaff = name === 'staff';
  sessions.set(session, { name, isStaff });
  response.cookie('session', session, { httpOnly: true, sameSite: 'lax' });
  return response.redirect(isStaff ? '/eventail/' : '/');
});
