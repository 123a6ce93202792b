// What every adapter's entry point exports beside its `instrument`.
export { flush } from './flush.js';
export type { Approval } from './lease.js';
export type { AdapterOptions } from './recorder.js';
export type { Labels } from './run.js';
export { currentRun, type RunHandle } from './run-handle.js';
export { type ResumeOptions, type RunOptions, withRun } from './with-run.js';
