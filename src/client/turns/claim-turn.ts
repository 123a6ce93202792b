import { retryDelay } from '../backoff.js';
import { isOutage } from '../errors.js';
import {
  ClaimTurnDocument,
  type ClaimTurnMutation,
  type ClaimTurnMutationVariables,
} from '../generated/graphql.js';

/** A user is waiting, so only an outage as short as a restart is waited out. */
const PATIENCE_MS = 5000;

export type TurnClaim = ClaimTurnMutation['claimTurn'];

/** What to tell a user whose turn was refused. */
export const REFUSALS: Record<NonNullable<TurnClaim['refusal']>, string> = {
  RUNNING: 'Another message is still being answered. Wait for it, or stop it.',
  STALE: 'The conversation has gone on elsewhere. Read what is new, and send this again.',
  NOT_PAUSED: 'This turn no longer waits for an answer.',
};

/** Reserves a conversation's next turn. `post` sends one request, and resolves to its data. */
export async function claimTurn(
  post: (body: string, timeoutMs: number) => Promise<ClaimTurnMutation>,
  variables: ClaimTurnMutationVariables,
): Promise<TurnClaim> {
  const deadline = performance.now() + PATIENCE_MS;
  const body = JSON.stringify({ query: ClaimTurnDocument, variables });
  for (let failures = 0; ; failures++) {
    try {
      return (await post(body, PATIENCE_MS)).claimTurn;
    } catch (error) {
      const delay = retryDelay(failures);
      if (!isOutage(error as Error) || performance.now() + delay > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
  }
}
