// The backend signs users in, mints their tokens and starts the agent. It streams nothing: Eventail does that.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { createClient } from 'eventail/client';
import { z } from 'zod';
import { CreateTokenDocument } from '../generated/graphql.js';
import { createAgent } from './agent.js';
import { signIn, signOut, userOf } from './session.js';

const BODY_BYTES = 64 * 1024;
const SignIn = z.object({ name: z.string().trim().min(1).max(40) });
const Message = z.object({ text: z.string().trim().min(1).max(4000) });

type Reply = [status: number, body: unknown];

/** Each user has one conversation. The backend names it, so nobody can write into another's. */
const sessionOf = (user: string) => ({ user, threadId: `chat-${user}` });

export type Session = ReturnType<typeof sessionOf>;

export function createApi({
  url,
  token,
  tokenSeconds,
}: {
  url: string;
  token: string;
  tokenSeconds: number;
}) {
  const eventail = createClient({ url, token });
  const startAgent = createAgent(eventail, { url, token });

  async function route(request: IncomingMessage, response: ServerResponse): Promise<Reply> {
    const name = `${request.method} ${request.url}`;
    const user = userOf(request);
    if (request.headers['transfer-encoding'] || Number(request.headers['content-length']) > BODY_BYTES)
      return [413, { error: 'The message is too long.' }];

    if (name === 'GET /api/session') return [200, user && sessionOf(user)];
    if (name === 'POST /api/session') {
      const { name } = SignIn.parse(await json(request));
      signIn(response, name);
      return [200, sessionOf(name)];
    }
    if (name === 'DELETE /api/session') {
      signOut(response);
      return [200, null];
    }

    if (!user) return [401, { error: 'Sign in first.' }];
    if (name === 'POST /api/token') {
      // The token sees the runs that carry this user's label, and none of their prompts, tool data or costs.
      const { createToken } = await eventail.query(CreateTokenDocument, {
        user: { user },
        seconds: tokenSeconds,
      });
      return [200, createToken.token];
    }
    if (name === 'POST /api/messages') {
      const { text } = Message.parse(await json(request));
      return [202, { runId: await startAgent(sessionOf(user), text) }];
    }
    return [404, { error: 'There is no such route.' }];
  }

  return async (request: IncomingMessage, response: ServerResponse) => {
    const [status, body] = await route(request, response).catch((error): Reply => {
      if (error instanceof z.ZodError) return [400, { error: z.prettifyError(error) }];
      if (error instanceof SyntaxError) return [400, { error: 'The body must be JSON.' }];
      console.error(error.message);
      return [503, { error: 'The service is not available. Try again shortly.' }];
    });
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  };
}
