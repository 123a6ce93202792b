import { getEvents } from './get-events.js';
import { postEvents } from './post-events.js';
import { postOtlp } from './post-otlp.js';
import type { Routes } from './route.js';

/** What comes before `/v1/traces`: for OpenTelemetry's SDKs, for LangSmith's in its two spellings, and for Langfuse's. */
const OTLP_BASES = ['', '/otel', '/api/v1/otel', '/api/public/otel'];

export function ingestRoutes(): Routes {
  const routes: Routes = { '/events': { GET: getEvents, POST: postEvents() } };
  for (const signal of ['traces', 'logs', 'metrics'] as const) {
    for (const base of OTLP_BASES) routes[`${base}/v1/${signal}`] = { POST: postOtlp(signal) };
  }
  return routes;
}
