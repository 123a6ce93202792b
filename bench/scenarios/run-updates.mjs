import assert from 'node:assert/strict';
import { gatherAround, startReleased } from '../harness/contenders.mjs';
import { interleave, medians, throughput } from '../harness/measure.mjs';
import { startEventail } from '../harness/processes.mjs';
import { FIRST_RELEASE } from '../harness/released.mjs';
import { heading, rateTable, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { publishBatch } from '../load/publish.mjs';
import { Subscriber } from '../load/subscriber.mjs';

const RUNS = 50;
const query =
  'subscription { runUpdated { id status agentNames startedAt usage { inputTokens outputTokens } eventCount } }';
const TAIL = '}}}}'.length;

/** Every batch adds an event to every run, so each result must end with the number of batches so far. */
class RunSubscriber extends Subscriber {
  received = 0;

  constructor(audience, source) {
    const onResult = ({ runUpdated }) => {
      assert.equal(runUpdated.eventCount, this.#due);
      this.#count();
    };
    super(audience.server, { query }, { onResult, onError: (error) => audience.fail(error) });
    Object.assign(this, { audience, source });
  }

  get #due() {
    return Math.floor(this.received / RUNS) + 1;
  }

  onMessage(bytes, start, end) {
    const isNext = bytes[start + 2] === 'i'.charCodeAt(0); // it begins with an id, which a ping lacks
    if (isNext && this.received % 1000 !== 0 && bytes[end - TAIL - 1] - 48 === this.#due % 10) this.#count();
    else super.onMessage(bytes, start, end);
  }

  #count() {
    this.received++;
    this.audience.add();
  }
}

/** A batch waits until the last has been delivered, so that no server can merge two changes of a run. */
async function changeRuns({ server, source, audience }) {
  const before = audience.due;
  for (const end = performance.now() + size(2000, 300); performance.now() < end; ) {
    const events = Array.from({ length: RUNS }, (_, run) => {
      const type = source.count++ < RUNS ? 'agent_start' : 'step';
      return JSON.stringify({ type, runId: `run-${run}`, agentName: 'researcher' });
    });
    audience.due += RUNS * audience.subscribers.length;
    await publishBatch(server, events);
    await audience.reach(audience.due);
  }
  return audience.due - before;
}

export default async function runUpdates() {
  const subscribers = size(1000, 50);
  const servers = [
    { name: 'Eventail', ...(await startEventail('server')) },
    await startReleased(FIRST_RELEASE),
  ];
  const contenders = await gatherAround(servers, subscribers, RunSubscriber);
  const samples = await interleave(contenders, (each) => throughput(each.server, () => changeRuns(each)));
  for (const { audience } of contenders) await audience.dismiss();

  heading(
    'Fan-out of `runUpdated`',
    `${whole(subscribers)} subscribers, one document. Each batch changes ${RUNS} runs.`,
  );
  rateTable(contenders, samples.map(medians), { [FIRST_RELEASE]: 20 });
}
