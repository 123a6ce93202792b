import { z } from 'zod';
import { resumeRun } from '../../control/resume.js';
import { LEASE_LENGTH } from '../../conventions/index.js';
import { badInput } from '../../core/errors.js';
import { parseJsonInSlices } from '../../core/sliced-json.js';
import { sendJson } from '../http.js';
import { readBody } from '../request-body.js';
import type { Exchange, Routes } from './route.js';

const id = z.string().min(1).max(LEASE_LENGTH);
const poll = z.object({ leaseId: id, runs: z.array(z.string()), after: z.string().nullish() });
const check = z.object({ leaseId: id, runId: z.string().min(1) });
const resume = z.object({
  leaseId: id,
  runId: z.string().min(1),
  threadId: z.string().nullish(),
  resumeId: id,
  timestamp: z.number().optional(),
  evenIfWaiting: z.boolean().optional(),
});

async function readRequest<Shape>({ request, store }: Exchange, shape: z.ZodType<Shape>): Promise<Shape> {
  const { data, error } = shape.safeParse(
    await parseJsonInSlices(await readBody(request, store.limits), store.limits),
  );
  if (!error) return data;
  const { path, message } = error.issues[0] as z.core.$ZodIssue;
  throw badInput(`${path.length > 0 ? `"${path.join('.')}"` : 'The body'} is not valid. ${message}.`);
}

/** The routes by which an agent holds its runs. They are plain JSON, so that any language can use them. */
export const LEASE_ROUTES: Routes = {
  '/leases': {
    async POST(exchange) {
      await exchange.authorize('PUBLISH');
      const gone = new AbortController();
      exchange.response.once('close', () => gone.abort());
      sendJson(
        exchange.response,
        200,
        await exchange.project.leases.poll(await readRequest(exchange, poll), gone.signal),
      );
    },
  },
  '/leases/check': {
    async POST(exchange) {
      await exchange.authorize('PUBLISH');
      const { leaseId, runId } = await readRequest(exchange, check);
      sendJson(exchange.response, 200, await exchange.project.leases.check(leaseId, runId));
    },
  },
  '/leases/resume': {
    async POST(exchange) {
      const { labels } = await exchange.authorize('PUBLISH');
      const request = await readRequest(exchange, resume);
      sendJson(exchange.response, 200, await resumeRun(exchange.store, { ...request, labels }));
    },
  },
};
