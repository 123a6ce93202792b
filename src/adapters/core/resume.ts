import { type Destination, openRuns, type Resumption } from './declared-run.js';
import type { ResumeRequest } from './lease.js';

/** Takes over a paused run from the destination's server. */
export async function resume(destination: Destination, request: ResumeRequest): Promise<Resumption> {
  const { sender } = destination;
  // If this process has only just paused the run, the server has to learn of that first.
  await [...openRuns].find(({ id }) => id === request.runId)?.idling;
  await sender.flush();
  const lease = sender.lease();
  const resumed = await lease.resume(request, sender.graceMs);
  return { ...resumed, id: request.runId, destination, lease };
}
