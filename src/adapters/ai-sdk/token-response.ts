import { ChatTokenDocument, type ChatTokenMutation } from '../../client/generated/graphql.js';
import { latestRecorder } from '../core/recorder.js';
import type { Labels } from '../core/run.js';

const TIMEOUT_MS = 10_000;

export interface ChatTokenOptions {
  /** The token sees and controls the runs that have all these labels, such as `{ user: 'alice' }`. */
  labels: Labels;
  canScore?: boolean | undefined;
  /** Default: 900. */
  expiresInSeconds?: number | undefined;
}

/** Makes a scoped token for a chat's page, and gives it as a JSON string in a response that no cache keeps. */
export async function tokenResponse({ labels, ...options }: ChatTokenOptions): Promise<Response> {
  const recorder = latestRecorder('ai-sdk');
  if (!recorder) throw new Error('tokenResponse needs a call of instrument(ai) before it.');
  // JSON would leave out a label that is undefined, and so widen the scope. The server refuses a null.
  const given = Object.fromEntries(Object.entries(labels).map(([key, value]) => [key, value ?? null]));
  const body = JSON.stringify({ query: ChatTokenDocument, variables: { ...options, labels: given } });
  const { createToken } = await recorder.post<ChatTokenMutation>(body, TIMEOUT_MS);
  return Response.json(createToken.token, { headers: { 'cache-control': 'no-store' } });
}
