import { fanOutContenders } from '../harness/contenders.mjs';
import { interleave, medians, throughput } from '../harness/measure.mjs';
import { atLeast, figure, heading, percent, reported, table, whole } from '../harness/report.mjs';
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

  const results = samples.map(medians);
  heading('Fan-out', `${whole(subscribers)} subscribers, batches of 100.`);
  table(
    ['server', 'deliveries/s', 'server CPU', 'load CPU', 'against stock Yoga'],
    results.map(({ rate, serverCpu, loadCpu }, index) => {
      const ratio = rate / results[1].rate;
      const cells = [contenders[index].server.name, figure(rate), percent(serverCpu), percent(loadCpu)];
      return [...cells, ...(index === 0 ? atLeast(ratio, 60) : reported(ratio))];
    }),
  );
}
