import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { isOutage } from '../../client/errors.js';
import { formatTime, now } from '../../core/time.js';
import { RUN_FILTER } from '../filter.js';
import { AwaitedRunDocument } from '../generated/graphql.js';
import { tool } from '../tool.js';
import { outlineOf } from './get-run.js';

const POLL_MS = 250;

const { labels, agentName, threadId, since } = RUN_FILTER;

export const waitForRun = tool({
  name: 'wait_for_run',
  description:
    'Waits until a run has ended or paused, and then answers as get_run does. Without an id it waits for the newest run that matches and is no delegate. Use it after you have started the agent, to see whether a fix worked.',
  input: z.strictObject({
    id: z.string().min(1).optional().describe('The run need not exist yet.'),
    labels,
    agentName,
    threadId,
    since: since.describe(
      'Started at or after a time, or an age such as 30s. Without an id, the default is now: give it if the run may have begun.',
    ),
    timeoutSeconds: z
      .number()
      .min(0)
      .max(600)
      .default(45)
      .describe('Many clients give up on a call after 60.'),
  }),
  async run({ timeoutSeconds, ...given }, { ask, signal, wholeRuns, closing }) {
    const outline = (id: string) => wholeRuns.run(() => outlineOf(ask, id));
    const filter = given.id ? given : { ...given, isRoot: true, since: given.since ?? formatTime(now()) };
    const deadline = Date.now() + timeoutSeconds * 1000;
    const again = `To wait on, repeat the call${given.id ? '' : ` with since: "${filter.since}"`}.`;
    for (;;) {
      if (closing?.aborted) return { data: [], notes: [`The server is shutting down. ${again}`] };
      const isLast = Date.now() >= deadline;
      const answer = await ask(AwaitedRunDocument, { filter }).catch((error) => {
        if (isLast || !isOutage(error)) throw error;
      });
      const run = answer?.runs.nodes[0];
      if (run && run.status !== 'RUNNING') return outline(run.id);
      if (isLast) {
        if (!run) return { data: [], notes: [`No such run has begun. ${again}`] };
        const { data, notes = [] } = await outline(run.id);
        return { data, notes: [`The run is still running. ${again}`, ...notes] };
      }
      await sleep(POLL_MS, undefined, { signal });
    }
  },
});
