import { randomInt, randomUUID } from 'node:crypto';
import { interleave, medians, throughput } from '../harness/measure.mjs';
import { startEventail, startServer } from '../harness/processes.mjs';
import { atLeast, figure, heading, percent, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { Audience, during } from '../load/audience.mjs';
import { EventSource } from '../load/events.mjs';

async function contender(server, subscribers) {
  const sources = Array.from({ length: subscribers }, () => new EventSource({ runId: randomUUID() }));
  return { server, sources, audience: await Audience.gather(server, sources) };
}

function measure({ server, sources, audience }) {
  const nextBatch = () => {
    const timestamp = new Date().toISOString();
    return Array.from({ length: 100 }, () => sources[randomInt(sources.length)].next(timestamp));
  };
  return throughput(server, () => audience.pump(during(size(2000, 400), nextBatch), 1));
}

export default async function routing() {
  const [few, many] = [10, size(5000, 500)];
  const contenders = [
    await contender(await startEventail('few'), few),
    await contender(await startEventail('many'), many),
    await contender(await startServer('yoga'), few),
    await contender(await startServer('yoga'), many),
  ];
  const rates = (await interleave(contenders, measure)).map((samples) => medians(samples).rate);
  for (const { audience } of contenders) await audience.dismiss();

  heading('One run per subscriber', "Batches of 100, each event for a randomly chosen subscriber's run.");
  table(
    ['server', `events/s, ${few} subscribers`, `events/s, ${whole(many)} subscribers`, 'kept'],
    [
      ['Eventail', figure(rates[0]), figure(rates[1]), ...atLeast(rates[1] / rates[0], 0.7, percent)],
      [
        'stock Yoga, a topic per run',
        figure(rates[2]),
        figure(rates[3]),
        ...reported(rates[3] / rates[2], percent),
      ],
    ],
  );
}
