import { BY_TOKEN } from '../conventions/index.js';
import { badInput, EventailError, quote } from '../core/errors.js';
import type { RunView } from '../event-system/index.js';
import { compileFilter } from '../events/filter.js';
import type { Context } from './context.js';

const NAME_LENGTH = 64;
const COMMENT_LENGTH = 2000;
/** Each score is an event that is kept as long as its run. */
const SCORES_PER_RUN = 100;

/**
 * Refuses a score that the holder of a scoped token may not give, and returns the metadata that marks one which it may.
 * @param run As its view gives it, so null alike for a run outside and for none.
 */
export async function admitHoldersScore(
  context: Context,
  { runId, name, comment }: { runId: string; name: string; comment: string | null | undefined },
  run: RunView | null,
): Promise<Record<string, true>> {
  if (!run) throw badInput(`There is no run ${quote(runId)} to score.`);
  if (name.length > NAME_LENGTH || (comment?.length ?? 0) > COMMENT_LENGTH)
    throw badInput(
      `A scoped token's score has a name of at most ${NAME_LENGTH} characters, and a comment of at most ${COMMENT_LENGTH}.`,
    );
  const filter = compileFilter({ runId, types: ['run_score'] });
  const count = await context.run(
    context.model.events.count({ filter, order: 'RECEIVED', head: context.head }),
  );
  if (count >= SCORES_PER_RUN)
    throw new EventailError(
      'LIMIT_EXCEEDED',
      `This run has been scored ${SCORES_PER_RUN} times, and takes no more from scoped tokens.`,
    );
  return { [BY_TOKEN]: true };
}
