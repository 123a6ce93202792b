import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { routingServers } from '../harness/contenders.mjs';
import { interleave, medians, quantile, restForSpans, throughput } from '../harness/measure.mjs';
import { atMost, duration, figure, heading, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { Audience } from '../load/audience.mjs';
import { DeltaSource } from '../load/events.mjs';
import { publishBatch } from '../load/publish.mjs';
import { EventSubscriber } from '../load/subscriber.mjs';

const PERIOD_MS = 1000 / 30;
/** The agents live in this many processes. Each sends all that is due in one request, one request at a time. */
const PRODUCERS = 10;
const BATCH_EVENTS = 1000;
/** A server sustains a load if this is its p99 or better. */
const SUSTAINED_MS = 100;

/** Times each delta from when it was due, so that a server is charged for making a producer wait. */
class TimedSubscriber extends EventSubscriber {
  count() {
    this.audience.latencies.push(performance.now() - this.source.dueTimes.shift());
    super.count();
  }
}

async function produce({ server, audience }, sources, start, ms) {
  const gap = PERIOD_MS / sources.length;
  const total = Math.floor(ms / gap);
  for (let sent = 0; sent < total; ) {
    await sleep(Math.max(0, start + sent * gap - performance.now()));
    const due = Math.min(total, sent + BATCH_EVENTS, Math.floor((performance.now() - start) / gap) + 1);
    const timestamp = new Date().toISOString();
    const events = [];
    for (; sent < due; sent++) {
      const source = sources[sent % sources.length];
      source.dueTimes.push(start + sent * gap);
      events.push(source.next(timestamp));
    }
    audience.due += events.length;
    if (events.length > 0) await publishBatch(server, events);
  }
}

async function stream(contender, agents) {
  const { server, audience, sources } = contender;
  audience.latencies = [];
  const { rate, serverCpu } = await throughput(server, async () => {
    const start = performance.now();
    const share = (index) => sources.slice(0, agents).filter((_, at) => at % PRODUCERS === index);
    await Promise.all(
      Array.from({ length: PRODUCERS }, (_, index) =>
        produce(contender, share(index), start, size(2000, 300)),
      ),
    );
    await audience.reach(audience.due);
    return audience.latencies.length;
  });
  const [p50, p99] = [0.5, 0.99].map((share) => quantile(audience.latencies, share));
  return { p50, p99, cpuMicros: (serverCpu / rate) * 1e6 };
}

export default async function streaming() {
  const agents = size(500, 20);
  const steps = size([100, 200, 350, 500, 700, 1000, 1400, 2000, 2800], [20, 40]);
  const contenders = [];
  for (const server of await routingServers()) {
    const sources = Array.from({ length: steps.at(-1) }, () =>
      Object.assign(new DeltaSource(randomUUID()), { dueTimes: [] }),
    );
    contenders.push({
      server,
      sources,
      most: 0,
      audience: await Audience.gather(server, sources, TimedSubscriber),
    });
  }
  const samples = await interleave(contenders, (contender) => stream(contender, agents), {
    rest: restForSpans,
  });
  const results = samples.map(medians);
  for (const contender of contenders) {
    for (const step of steps) {
      const sustains = async () => (await stream(contender, step)).p99 <= SUSTAINED_MS;
      if (!(await sustains()) && !(await sustains())) break;
      contender.most = step;
    }
    await contender.audience.dismiss();
    await contender.server.stop();
  }

  heading(
    'Streaming agents',
    `${whole(agents)} agents in ${PRODUCERS} producers stream 30 deltas a second, to a subscriber each. ` +
      `"Most agents" is the last of ${steps.join(', ')} at which p99 is within ${SUSTAINED_MS} ms in one of two tries.`,
  );
  table(
    ['server', 'p50', 'p99', 'CPU µs per delta', 'most agents', "Eventail's p99 against it"],
    results.map(({ p50, p99, cpuMicros }, index) => {
      const { server, most } = contenders[index];
      const ratio = results[0].p99 / p99;
      const verdict = server.name === 'stock Yoga' ? atMost(ratio, 1) : reported(ratio);
      return [server.name, duration(p50), duration(p99), figure(cpuMicros), whole(most), ...verdict];
    }),
  );
}
