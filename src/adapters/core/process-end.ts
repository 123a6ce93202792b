import { openRuns, openSpans, senders } from './open-work.js';
import { shared } from './shared.js';

function beforeExit(): void {
  // Nothing is left that could bring these to their end.
  for (const span of openSpans) span.end({ outcome: 'cancelled' });
  for (const run of openRuns) run.end(run.idling ? undefined : { outcome: 'cancelled' });
  for (const sender of senders) void sender.beforeExit();
}

export function watchProcessEnd(): void {
  shared('process-end', () => process.on('beforeExit', beforeExit));
}
