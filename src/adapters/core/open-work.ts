// What is under way in this process, for `flush` and for the end of the process.
import type { DeclaredRun } from './declared-run.js';
import type { Run } from './run.js';
import type { Sender } from './sender.js';
import { shared } from './shared.js';
import type { Span } from './span.js';

export const openRuns = shared('open-runs', () => new Set<DeclaredRun>());
export const openSpans = shared('open-spans', () => new Set<Span>());
export const senders = shared('senders', () => new Set<Sender>());

/** For each error that a call or a `withRun` failed with, its run. The error may go on to end the process. */
export const errorOwners = shared('error-owners', () => new WeakMap<object, DeclaredRun | Run>());
