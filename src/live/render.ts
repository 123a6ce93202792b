import type { Requester } from '../core/scheduler.js';

/** Executes a subscription for one item and serialises the result. Null means that the item has been erased. */
export type Render = (item: unknown, requester: Requester) => string | null | Promise<string | null>;
