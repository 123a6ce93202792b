import { AggregatorRegistry, type Registry } from 'prom-client';
import { sendJson } from '../http.js';
import type { Route, Routes } from './route.js';

/** Resolves as soon as one is true, so that a project that hangs delays no answer. */
function anyTrue(checks: readonly Promise<boolean>[]): Promise<boolean> {
  return Promise.any(checks.map(async (check) => (await check) || Promise.reject())).catch(() => false);
}

/**
 * At the top these speak of the whole server, and below `/p/NAME` of that project.
 * @param serverMetrics Those that belong to no project.
 */
export function statusRoutes(serverMetrics: Registry): Routes {
  /** A server that has one project to serve is of use, and must not be taken out for another's outage. */
  const health: Route = async ({ response, slot, isNamed, projects }) => {
    const slots = isNamed ? [slot] : projects.all;
    const isReady = await anyTrue(slots.map((each) => each.isReady()));
    const status = slots.length === 1 || slots.every((each) => each.isUp) ? 'ok' : 'degraded';
    // All projects share the limit, so none can be written to.
    const problem = !isReady ? 'unavailable' : slots.some((each) => each.isFull) ? 'full' : null;
    response.setHeader('cache-control', 'no-store');
    sendJson(response, problem ? 503 : 200, { status: problem ?? status });
  };

  const metrics: Route = async ({ request, response, slot, isNamed, projects, authorize }) => {
    const slots = await projects.readableBy(request, undefined, isNamed ? [slot] : projects.all);
    // This says why not.
    if (slots.length === 0) await authorize('READ');
    const registries = slots.flatMap((each) => each.metrics);
    if (!isNamed && slots.includes(slot)) registries.push(serverMetrics);
    const all = AggregatorRegistry.aggregate(
      await Promise.all(registries.map((each) => each.getMetricsAsJSON())),
    );
    response.setHeader('content-type', all.contentType).end(await all.metrics());
  };

  return { '/healthz': { GET: health }, '/metrics': { GET: metrics } };
}
