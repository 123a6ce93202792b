import { v7 as uuidv7 } from 'uuid';
import { ClientError, type ClientErrorCode } from '../../client/errors.js';
import { AI_SDK } from '../../client/turns/ai-sdk-turn.js';
import { claimTurn, REFUSALS } from '../../client/turns/claim-turn.js';
import type { Approval } from '../core/lease.js';
import { latestRecorder, type Recorder } from '../core/recorder.js';
import type { Labels } from '../core/run.js';
import { isStop } from '../core/run-control.js';
import { report } from '../core/safely.js';
import { withRunFor } from '../core/with-run.js';
import { type ChatRunHandle, instrumented, withSend } from './send.js';
import { type Part, readTurn, type Turn } from './turn-request.js';

const withRun = withRunFor('ai-sdk');

export interface TurnOptions {
  /** The run's labels. Give `user`: scope the page's token by it, and nobody can hold up or go on with another's turn. */
  labels?: Labels | undefined;
}

/** The body of the SDK's request, as far as the SDK fills it. */
export interface ChatBody {
  /** The chat's id, which is the thread's. */
  id: string;
  // biome-ignore lint/suspicious/noExplicitAny: this package's types must hold without `ai`. Pass a type of your own to narrow it.
  messages: any[];
}

export interface TurnHandle extends ChatRunHandle {
  /** The run's id. */
  readonly id: string;
}

/** The errors whose messages are for the user. */
const STATUSES: Partial<Record<ClientErrorCode, number>> = {
  BAD_USER_INPUT: 400,
  CONFLICT: 409,
  RUN_NOT_PAUSED: 409,
  APPROVAL_WAITING: 409,
  RUN_NOT_FOUND: 409,
};

/** As plain text, since the SDK makes a response's text the message of its error. */
function refusalOf(error: unknown): Response {
  if (!(error instanceof ClientError)) throw error;
  const status = STATUSES[error.code];
  if (status) return new Response(error.message, { status });
  if (error.code === 'LIMIT_EXCEEDED') return new Response('The message is too large.', { status: 413 });
  report(`a turn could not begin. ${error.message}`);
  return new Response('The chat is not available. Try again shortly.', { status: 503 });
}

async function bodyOf(request: Request | object): Promise<unknown> {
  if (typeof Object(request).json !== 'function') return request;
  return (request as Request).json().catch(() => {
    throw new ClientError('BAD_USER_INPUT', 'The body must be JSON.');
  });
}

/** The stored answers overrule what a browser says of them. Each counts for the one call that it was asked for. */
function overrule(answered: Part[], approvals: Approval[]): void {
  for (const part of answered) {
    const stored = approvals.find(({ id, callId }) => id === part.approval?.id && callId === part.toolCallId);
    const answer = { approved: stored?.granted === true, reason: stored?.comment ?? undefined };
    part.approval = { id: '', ...part.approval, ...answer };
  }
}

/** Rejects if the turn may not begin. Resolves to the id of the paused run that it goes on with, if there is one. */
async function claim(
  { post }: Recorder,
  turn: Turn,
  id: string,
  user: string | undefined,
): Promise<string | undefined> {
  const { threadId, after, input, answered } = turn;
  // The rest of the event, and what the store adds to it, take less than the margin.
  const bytes = new TextEncoder().encode(JSON.stringify(input)).length + 1024;
  const ask = (resume: boolean) => claimTurn(post, { threadId, id, user, after, resume, bytes });
  let result = await ask(input.continues !== undefined);
  // A message may go on in a new run. But an approval counts only in the run that asked, or its tool could run twice.
  if (result.refusal === 'NOT_PAUSED' && answered.length === 0) result = await ask(false);
  if (result.refusal) throw new ClientError('CONFLICT', REFUSALS[result.refusal]);
  return result.resumeRunId ?? undefined;
}

/** Resolves to the run's id once it has begun. Its work goes on in the background. */
function begin(
  { threadId, request, input, answered }: Turn,
  { id, resume, labels }: { id: string; resume: string | undefined } & TurnOptions,
  work: (run: TurnHandle) => unknown,
): Promise<string> {
  return new Promise((resolve, reject) => {
    let hasBegun = false;
    withRun({ resume, request, threadId, labels }, async (runId, run) => {
      hasBegun = true;
      resolve(runId);
      run.publish({ id, type: 'ui_turn', details: { protocol: AI_SDK, input } });
      overrule(answered, run.approvals);
      const result = await work({ ...withSend(run, input.continues !== undefined), id: runId });
      if (result instanceof Response || result instanceof ReadableStream)
        throw new TypeError('Nobody reads what withTurn returns. Call run.send(result.toUIMessageStream()).');
      return result;
    }).catch((error) => {
      if (!hasBegun) reject(error);
      // No framework sees this error, so none would print it.
      else if (!isStop(error)) console.error(error);
    });
  });
}

/**
 * Answers a request of `useEventailChat`, given as a `Request` or as its parsed body. It stores the user's message and
 * runs `work` as {@link withRun} does, in a new run or in the paused one that the request goes on with. It resolves as
 * soon as the run has begun. While another turn of the conversation runs, it resolves to status 409 and does nothing.
 */
export async function withTurn<Body = ChatBody>(
  request: Request | object,
  { labels }: TurnOptions,
  work: (body: Body, run: TurnHandle) => unknown,
): Promise<Response> {
  const [recorder, { sdk }] = [latestRecorder('ai-sdk'), instrumented];
  if (!recorder || !sdk) throw new Error('withTurn needs a call of instrument(ai) before it.');
  // Such a turn would be in nobody's scope, and could go on with anyone's paused one.
  if (labels && 'user' in labels && (labels.user ?? '') === '')
    return new Response('You are not signed in.', { status: 401 });
  try {
    const body = await bodyOf(request);
    const turn = await readTurn(sdk, body);
    const id = uuidv7();
    const start = { id, resume: await claim(recorder, turn, id, labels?.user?.toString()), labels };
    const runId = await begin(turn, start, (run) => work(body as Body, run));
    return Response.json({ runId }, { status: 202 });
  } catch (error) {
    return refusalOf(error);
  }
}
