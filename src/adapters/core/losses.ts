import { report } from './safely.js';
import { shared } from './shared.js';

/** How often something was lost in this process, and how many of those losses a `flush` has told of. */
export const losses = shared('losses', () => ({ count: 0, told: 0 }));

/** Prints why something will never be stored, and makes the next `flush` false. */
export function reportLoss(message: string): void {
  losses.count++;
  report(message);
}
