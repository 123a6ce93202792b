export const USERS = 200;
export const THREAD_RUNS = 20;
const START = Date.now() - 7 * 86_400_000;

/** All values are equally long, so that only their number differs between stores. */
export const requestLabel = (index) => `request-${String(index).padStart(7, '0')}`;

/** A run of two events. One in fifty fails, and the label `request` has `values` different values. */
export function labelledRun(index, values) {
  const run = { runId: `run-${index}`, threadId: `thread-${Math.floor(index / THREAD_RUNS)}` };
  const timestamp = START + index * 100;
  const metadata = { user: `user-${index % USERS}`, request: requestLabel(index % values) };
  const details = index % 50 === 0 ? { success: false, error: 'No seats' } : { response: 'Booked' };
  return [
    { ...run, type: 'agent_start', timestamp, details: { message: 'Book a train' }, metadata },
    { ...run, type: 'agent_complete', timestamp: timestamp + 50, details },
  ];
}
