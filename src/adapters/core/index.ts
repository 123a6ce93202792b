// What every adapter's entry point exports beside its `instrument`.
export { flush } from './flush.js';
export type { AdapterOptions } from './recorder.js';
export type { Labels } from './run.js';
export { type RunHandle, type RunOptions, withRun } from './with-run.js';
