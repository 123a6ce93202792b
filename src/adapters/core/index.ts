// What every adapter's entry point exports beside its `instrument`.
export type { AdapterOptions } from './recorder.js';
export { type Labels, type RunOptions, withRun } from './scope.js';
export { flush } from './sender.js';
