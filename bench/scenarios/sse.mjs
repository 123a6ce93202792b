import { gatherAround, startReleased } from '../harness/contenders.mjs';
import { interleave, medians, throughput } from '../harness/measure.mjs';
import { startEventail, startServer } from '../harness/processes.mjs';
import { heading, rateTable, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { during } from '../load/audience.mjs';
import { SseSubscriber } from '../load/sse-subscriber.mjs';

export default async function sse() {
  const subscribers = size(1000, 50);
  const servers = [
    { name: 'Eventail', ...(await startEventail('server')) },
    { name: 'stock Yoga', ...(await startServer('yoga')) },
    await startReleased(),
  ];
  const contenders = await gatherAround(servers, subscribers, SseSubscriber);
  const samples = await interleave(contenders, ({ server, source, audience }, warmUp) => {
    const nextBatch = () => source.take(warmUp ? 10 : 100);
    return throughput(server, () => audience.pump(during(size(2000, 300), nextBatch), subscribers));
  });
  for (const { audience } of contenders) await audience.dismiss();

  heading('Fan-out over SSE', `${whole(subscribers)} subscribers, one document, batches of 100.`);
  rateTable(contenders, samples.map(medians), { 'stock Yoga': 50 });
}
