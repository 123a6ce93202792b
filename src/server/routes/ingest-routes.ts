import { getEvents } from './get-events.js';
import { postEvents } from './post-events.js';
import { postImage } from './post-image.js';
import { postOtlp } from './post-otlp.js';
import type { Routes } from './route.js';

/**
 * What comes before `/v1/traces`: for OpenTelemetry's SDKs, for LangSmith's in its two spellings, and for Langfuse's.
 * Some versions of LangSmith's take their endpoint as the whole URL, and others add the path to it. The last entry
 * lets one setting serve both.
 */
const OTLP_BASES = ['', '/otel', '/api/v1/otel', '/api/public/otel', '/v1/traces'];

export function ingestRoutes(): Routes {
  const routes: Routes = { '/events': { GET: getEvents, POST: postEvents() }, '/v2/*': { POST: postImage } };
  for (const signal of ['traces', 'logs', 'metrics'] as const) {
    for (const base of OTLP_BASES) routes[`${base}/v1/${signal}`] = { POST: postOtlp(signal) };
  }
  return routes;
}
