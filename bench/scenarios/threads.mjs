import { randomInt, randomUUID } from 'node:crypto';
import { routingServers } from '../harness/contenders.mjs';
import { interleave, medians, restForSpans, throughput } from '../harness/measure.mjs';
import { startEventail } from '../harness/processes.mjs';
import { FIRST_RELEASE, RELEASE } from '../harness/released.mjs';
import { heading, rateTable, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { Audience, during } from '../load/audience.mjs';
import { EventSource } from '../load/events.mjs';
import { graphql } from '../load/http.mjs';

/** It reveals all that these events hold, so that every server sends the same text. */
async function tokenFor(server, threadId) {
  const mutation = `mutation ($threadId: ID!) {
    createToken(scope: { threadId: $threadId }, reveal: [TOOL_DATA, METADATA], expiresInSeconds: 3600) { token }
  }`;
  return (await graphql(server, mutation, JSON.stringify({ threadId }))).createToken.token;
}

function measure({ server, sources, audience }, warmUp) {
  const nextBatch = () => {
    const timestamp = new Date().toISOString();
    return Array.from({ length: 100 }, () => sources[randomInt(sources.length)].next(timestamp));
  };
  // The warm-up goes by count, so that nearly every subscriber has had its first event on any machine.
  const firstEvents = () => (audience.due < 4 * sources.length ? nextBatch() : null);
  return throughput(server, () =>
    audience.pump(warmUp ? firstEvents : during(size(2000, 300), nextBatch), 1),
  );
}

async function heat(servers, subscribers) {
  const contenders = [];
  for (const server of servers) {
    const sources = Array.from({ length: subscribers }, () => new EventSource({ threadId: randomUUID() }));
    if (server.token) for (const source of sources) source.token = await tokenFor(server, source.threadId);
    contenders.push({ server, sources, audience: await Audience.gather(server, sources) });
  }
  const samples = await interleave(contenders, measure, { rest: restForSpans });
  for (const { audience } of contenders) await audience.dismiss();
  return samples.map(medians);
}

export default async function threads() {
  const subscribers = size(5000, 200);
  const startScoped = async (name, released) => ({
    name,
    ...(await startEventail('scoped', undefined, { token: randomUUID(), released })),
  });
  const [plain, yoga, router, released] = await routingServers();
  const scoped = [await startScoped('Eventail'), yoga];
  if (RELEASE !== FIRST_RELEASE) scoped.push(await startScoped(RELEASE, true));

  // These run in two heats, or the load would need more than 20,000 open files.
  const heats = [
    ['at Eventail each with a scoped token', scoped, { 'stock Yoga': 2, [RELEASE]: 0.9 }],
    ['without tokens', [plain, released, router], { [RELEASE]: 0.9 }],
  ];
  for (const [how, servers, targets] of heats) {
    const results = await heat(servers, subscribers);
    heading(
      `One thread per subscriber, ${how}`,
      `${whole(subscribers)} subscribers. Batches of 100, each event for a randomly chosen subscriber's thread.`,
    );
    const contenders = servers.map((server) => ({ server }));
    rateTable(contenders, results, targets);
  }
}
