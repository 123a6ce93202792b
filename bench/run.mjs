import { availableParallelism, cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { stopAll } from './harness/processes.mjs';
import { RELEASE } from './harness/released.mjs';
import { settings } from './harness/settings.mjs';

const SCENARIOS = [
  'fan-out',
  'latency',
  'routing',
  'threads',
  'streaming',
  'sse',
  'run-updates',
  'wide-scopes',
  'ingest',
  'sustained',
  'interfaces',
  'sessions',
  'projects',
  'stalled',
  'overload',
  'long-run',
  'adapters',
  'chat',
  'stop',
  'scale',
  'run-lists',
  'run-pages',
  'tables',
  'history',
  'ten-million',
  'long-history',
  'long-queries',
];
/** These run only if they are named. */
const SLOW = ['endless', 'fifty-million'];
const USAGE = `Usage: npm run bench -- [--quick] [--profile] [--released] [SCENARIO…]

Scenarios: ${SCENARIOS.join(', ')}. Default: all of these.
Only by name: ${SLOW.join(', ')}.
  --quick    small sizes and one round, to check that everything runs
  --profile  write a CPU profile of each Eventail process to bench/profiles
  --released run each scenario a second time, with ${RELEASE} in Eventail's place`;

function readArguments() {
  try {
    const flag = { type: 'boolean', default: false };
    const { values, positionals } = parseArgs({
      options: { quick: flag, profile: flag, released: flag, help: flag },
      allowPositionals: true,
    });
    const unknown = positionals.find((name) => ![...SCENARIOS, ...SLOW].includes(name));
    if (unknown) throw new Error(`There is no scenario ${JSON.stringify(unknown)}.`);
    return { ...values, names: positionals.length > 0 ? positionals : SCENARIOS };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

const { names, quick, profile, released, help } = readArguments();
if (help) {
  console.log(USAGE);
  process.exit();
}
Object.assign(settings, { quick, profile });
// Leaving through `exit` stops the servers and removes the stores.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

const memory = Math.round(totalmem() / 2 ** 30);
console.log(
  `${cpus()[0].model.trim()}, ${availableParallelism()} cores, ${memory} GiB, ${process.platform} ${process.arch}, Node ${process.versions.node}.`,
);
if (quick) console.log('\nA quick run: the sizes are not those of the targets.');
if (profile) console.log('\nEventail ran under the profiler, which slows it.');

const runs = names.flatMap((name) =>
  (released ? [false, true] : [false]).map((asReleased) => ({ name, asReleased })),
);
for (const { name, asReleased } of runs) {
  const started = performance.now();
  Object.assign(settings, { scenario: name, released: asReleased });
  if (asReleased) console.log(`\nAgain, with ${RELEASE} as "Eventail":`);
  try {
    const { default: scenario } = await import(`./scenarios/${name}.mjs`);
    await scenario();
  } catch (error) {
    console.log(`\n**The scenario \`${name}\` failed:** ${error.message}`);
    console.error(error);
    process.exitCode = 1;
  }
  await stopAll();
  console.error(`\n(${name} took ${Math.round((performance.now() - started) / 1000)} s)`);
}
process.exit();
