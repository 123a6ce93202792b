// The backend signs users in, mints their tokens and starts the agent. It streams nothing: Eventail does that.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { createClient } from 'eventail/client';
import { z } from 'zod';
import { CreateTokenDocument } from '../generated/graphql.js';
import { createAgent } from './agent.js';
import { signIn, signOut, userOf } from './session.js';

/** Room for a few attachments. */
const BODY_BYTES = 6 * 1024 * 1024;
const SignIn = z.object({ name: z.string().trim().min(1).max(40) });

/** The page shows the text of a refusal as it is. */
const refuse = (status: number, text: string) => new Response(text, { status });

export interface ApiOptions {
  url: string;
  token: string;
  tokenSeconds: number;
}

export function createApi({ url, token, tokenSeconds }: ApiOptions) {
  const eventail = createClient({ url, token });
  const answer = createAgent(eventail, { url, token });

  async function route(request: IncomingMessage, response: ServerResponse): Promise<Response> {
    const name = `${request.method} ${request.url}`;
    const user = userOf(request);
    if (request.headers['transfer-encoding'] || Number(request.headers['content-length']) > BODY_BYTES)
      return refuse(413, 'The message is too large.');

    if (name === 'GET /api/session') return Response.json(user);
    if (name === 'POST /api/session') {
      signIn(response, SignIn.parse(await json(request)).name);
      return Response.json(null);
    }
    if (name === 'DELETE /api/session') {
      signOut(response);
      return Response.json(null);
    }

    // Tabs share their cookies, so a page says whose it is. One that was left open must not act for the next user.
    if (!user || request.headers['x-chat-user'] !== encodeURIComponent(user))
      return refuse(401, 'Sign in first.');
    if (name === 'POST /api/token') {
      // The token sees and controls the runs that carry this user's label, and none of their prompts or costs.
      const variables = { user: { user }, seconds: tokenSeconds };
      return Response.json((await eventail.query(CreateTokenDocument, variables)).createToken.token);
    }
    if (name === 'POST /api/chat') return answer(user, Object(await json(request)));
    return refuse(404, 'There is no such route.');
  }

  return async (request: IncomingMessage, response: ServerResponse) => {
    const reply = await route(request, response).catch((error) => {
      if (error instanceof z.ZodError) return refuse(400, 'Give a name of up to 40 characters.');
      if (error instanceof SyntaxError) return refuse(400, 'The body must be JSON.');
      console.error(error.message);
      return refuse(503, 'The service is not available. Try again shortly.');
    });
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  };
}
