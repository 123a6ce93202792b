import { RunReadingFragmentDoc, RunRequestFragmentDoc, RunToolsFragmentDoc } from '../generated/graphql.js';
import type { Session } from './session.js';
import type { Reading, TrackedRun } from './tracked-run.js';

type Readings = { headCursor: string } & Record<`run${number}`, Reading | null>;

const RUNS_AT_ONCE = 20;
const REST_MS = 100;
const LONGEST_REST_MS = 1000;

/** Reads the runs that are due, one request at a time. The slower the answers, the less often it asks. */
export class RunReader {
  #busy = false;

  constructor(
    private readonly session: Session,
    private readonly withTools: boolean,
  ) {}

  readDue(runs: TrackedRun[]): void {
    const due = this.#busy ? [] : runs.filter((run) => run.due).slice(-RUNS_AT_ONCE);
    if (due.length === 0) return;
    this.session.run(async () => void (await this.read(due)));
  }

  /** Resolves to the cursor at which they were read. */
  async read(runs: TrackedRun[]): Promise<string> {
    const { session } = this;
    this.#busy = true;
    const began = performance.now();
    const cursor = await session.asManyAsFit(runs.length, async (count) => {
      const asked = runs.slice(-count);
      for (const run of runs) run.expect(asked.includes(run));
      const variables = Object.fromEntries(asked.map(({ id }, index) => [`run${index}`, id]));
      const data = await session.query<Readings, object>(this.#documentFor(asked), variables);
      for (const [index, run] of asked.entries()) run.read(data[`run${index}`] ?? null, data.headCursor);
      return data.headCursor;
    });
    session.changed();
    session.run(async () => {
      await session.rest(Math.min(Math.max(REST_MS, 2 * (performance.now() - began)), LONGEST_REST_MS));
      this.#busy = false;
      session.changed();
    });
    return cursor;
  }

  /** A request may be long, so it is asked for only until it is known. */
  #documentFor(runs: TrackedRun[]): string {
    const tools = this.withTools ? '...RunTools' : '';
    const fields = runs.map(
      ({ lacksRequest }, index) =>
        `run${index}: run(id: $run${index}) { ...RunReading ${tools} ${lacksRequest ? '...RunRequest' : ''} }`,
    );
    return [
      `query Runs(${runs.map((_, index) => `$run${index}: ID!`)}) { headCursor ${fields} }`,
      RunReadingFragmentDoc,
      this.withTools ? RunToolsFragmentDoc : '',
      runs.some((run) => run.lacksRequest) ? RunRequestFragmentDoc : '',
    ].join('\n');
  }
}
