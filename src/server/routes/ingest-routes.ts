import { getEvents } from './get-events.js';
import { postEvents } from './post-events.js';
import { postTraces } from './post-traces.js';
import type { Routes } from './route.js';

export function ingestRoutes(): Routes {
  return {
    '/events': { GET: getEvents, POST: postEvents },
    '/v1/traces': { POST: postTraces },
  };
}
