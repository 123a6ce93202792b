import { fanOutContenders } from '../harness/contenders.mjs';
import { interleave, medians, throughput } from '../harness/measure.mjs';
import { heading, rateTable, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { during } from '../load/audience.mjs';

export default async function fanOut() {
  const subscribers = size(1000, 50);
  const contenders = await fanOutContenders(subscribers);
  const samples = await interleave(contenders, ({ server, source, audience }, warmUp) => {
    // A slow server takes seconds over a whole batch, and a small one warms it as well.
    const nextBatch = () => source.take(warmUp ? 10 : 100);
    return throughput(server, () => audience.pump(during(size(3000, 300), nextBatch), subscribers));
  });
  for (const { audience } of contenders) await audience.dismiss();

  heading('Fan-out', `${whole(subscribers)} subscribers, batches of 100.`);
  rateTable(contenders, samples.map(medians), { 'stock Yoga': 60, 'raw broadcast': 0.8 });
}
