import { interleave, medians } from '../harness/measure.mjs';
import { startNats } from '../harness/nats.mjs';
import { startEventail, startProcess } from '../harness/processes.mjs';
import { folderOf } from '../harness/released.mjs';
import { atMost, duration, figure, heading, reported, table, whole } from '../harness/report.mjs';
import { settings, size } from '../harness/settings.mjs';

const DELTAS_A_SECOND = 30;

/** Gives a server a process of agents, which use its own client. */
async function withAgents(server, client, count) {
  const agents = await startProcess('load/streaming-agents.mjs');
  await agents.call('connect', client, server.port, folderOf(settings.released), count);
  return { server, agents };
}

async function cpuMicros(process) {
  const { user, system } = await process.call('cpuUsage');
  return user + system;
}

async function measure({ server, agents }, work, ms) {
  const [serverBefore, clientsBefore] = [await cpuMicros(server), await cpuMicros(agents)];
  const started = performance.now();
  const { count, p50, p99 } = await agents.call(work, ms, DELTAS_A_SECOND);
  const rate = (count / (performance.now() - started)) * 1000;
  const cpu = ((await cpuMicros(server)) - serverBefore) / count;
  return { rate, p50, p99, cpu, clientsCpu: ((await cpuMicros(agents)) - clientsBefore) / count };
}

/** Prints both servers' figures. The ratio of the one that `key` names may be `most`, if that is given. */
async function compare(count, work, key, most) {
  const contenders = [
    await withAgents(await startEventail('server'), 'eventail', count),
    await withAgents(await startNats(), 'nats', count),
  ];
  // The warm-up is the longer, since JavaScript takes some 20,000 events to be compiled.
  const round = (each, warmUp) => measure(each, work, size(warmUp ? 5000 : 2500, 300));
  const [eventail, nats] = (await interleave(contenders, round)).map(medians);
  for (const { agents, server } of contenders) {
    await agents.stop();
    await server.stop();
  }
  const cells = ({ rate, p50, p99, cpu, clientsCpu }) => [
    figure(rate),
    duration(p50),
    duration(p99),
    figure(cpu),
    figure(clientsCpu),
  ];
  const ratio = eventail[key] / nats[key];
  table(
    [
      'server',
      'deltas/s',
      'p50',
      'p99',
      'CPU µs a delta',
      "its clients' CPU",
      `${key === 'cpu' ? 'CPU' : key} against NATS`,
    ],
    [
      ['Eventail', ...cells(eventail), ...(most ? atMost(ratio, most) : reported(ratio))],
      ['NATS JetStream', ...cells(nats), ...reported(1)],
    ],
  );
}

export default async function streaming() {
  const [many, some, few] = [size(500, 20), size(150, 10), size(50, 5)];
  heading(
    'Streaming agents',
    `${whole(many)} agents stream ${DELTAS_A_SECOND} deltas a second to a subscriber each. Every agent and subscriber has a client of its own. ` +
      'A delta is timed from when it was due. Eventail syncs each commit to disk, and NATS does not.',
  );
  await compare(many, 'paced', 'p99', 1);
  heading('Fewer agents', `The same with ${some}, which leaves a slow machine some room.`);
  await compare(some, 'paced', 'p99');
  heading('Agents flat out', `${few} agents, each of which sends a delta when its last is acknowledged.`);
  await compare(few, 'flatOut', 'cpu', 2);
}
