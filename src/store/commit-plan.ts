import type { Facts } from '../conventions/index.js';
import { badInput, EventailError, quote } from '../core/errors.js';
import { hashInSlices } from '../core/hash.js';
import { pacedUrgently } from '../core/pacer.js';
import { pause } from '../core/scheduler.js';
import type { EventRecord, Known, KnownRun, ReadModel } from '../event-system/index.js';
import { bodyBatches, IMPORTED } from '../event-system/index.js';
import type { AgentEvent } from '../events/event.js';
import { isAnnotation } from '../events/roles.js';
import type { NewEntry } from '../log/log.js';
import type { Admitted } from './admission.js';
import type { Blocklist } from './blocklist.js';
import type { Bodies } from './bodies.js';
import type { CommitTime } from './commit-clock.js';
import { encodeHeader, type StampedHeader } from './entry-codec.js';
import { Damage, readApart } from './history/damage.js';
import { NewLabels } from './new-labels.js';
import { accepted, type Outcome, rejected } from './outcome.js';
import { contentHash, contentOf, isRetry, type Original } from './retries.js';
import type { TaskRunner } from './task-runner.js';

/** Other requests wait while a plan is made, so it goes before scans. */
const WRITER = { aborted: false, priority: 'urgent' } as const;

const LARGE_BODY_BYTES = 256 * 1024;
/** Scores stay in memory while they wait for their run, so only so many runs may be waited for. */
export const MOST_AWAITED_RUNS = 100_000;

function hashOf(bodyBytes: number, event: AgentEvent): number | Promise<number> {
  return bodyBytes > LARGE_BODY_BYTES ? pacedUrgently(hashInSlices(contentOf(event))) : contentHash(event);
}

/** What is stored already that concerns each event, or the damage that keeps that from being known. */
export function lookUp(
  model: ReadModel,
  runner: TaskRunner,
  items: readonly Admitted[],
): Promise<(Known | Damage)[]> {
  return readApart(items, async (some) =>
    runner.run(model.writing.lookUp(some.map(({ event }) => event)), WRITER),
  );
}

/**
 * Decides what one commit stores. It is built under the log's write lock, from a read model that
 * has caught up with the head, so it sees every id and clock that any server has committed.
 */
export class CommitPlan {
  readonly entries: NewEntry[] = [];
  readonly headers: StampedHeader[] = [];
  readonly events: AgentEvent[] = [];
  readonly #originals = new Map<string, Original | Damage>();
  readonly #runs = new Set<string | null>();
  readonly #clockZeros = new Map<string, number>();
  readonly #labels = new NewLabels();
  readonly #storedRuns = new Map<string | null, KnownRun>();
  /** The runs whose events are dropped. */
  #blocked: ReadonlySet<string | null> = new Set();
  /** How many runs this commit's scores have begun to wait for. */
  #awaited = 0;
  /** The last event that was added, if its id conflicted. */
  #conflict: { id: string; outcome: Outcome } | undefined;

  constructor(
    private readonly model: ReadModel,
    private readonly blocklist: Blocklist,
    private readonly head: number,
    private readonly time: CommitTime,
  ) {}

  /** Reads what is needed of the events' runs, and to tell retries from conflicts. Call it before {@link add}. */
  async load(items: readonly Admitted[], runner: TaskRunner, bodies: Bodies): Promise<void> {
    const stored: EventRecord[] = [];
    const all = await lookUp(this.model, runner, items);
    for (let index = 0; index < items.length; index++) {
      const [{ event }, known] = [items[index] as Admitted, all[index] as Known | Damage];
      if (known instanceof Damage) this.#originals.set(event.id, known);
      else {
        if (known.holder) stored.push(known.holder);
        if (known.run) this.#storedRuns.set(event.runId, known.run);
      }
    }
    for (const batch of bodyBatches(stored)) {
      await pause('urgent');
      const read = await readApart(batch, (refs) => bodies.read(refs, false, 'urgent'));
      for (const [index, record] of batch.entries()) {
        const body = read[index];
        if (body instanceof Damage) {
          this.#originals.set(record.id, body);
          continue;
        }
        const content = body ? await hashOf(record.bodyBytes, { ...record, ...body }) : 0;
        this.#originals.set(record.id, {
          record,
          fingerprint: body?.fingerprint ?? 0,
          content: () => content,
        });
      }
    }
    if (this.blocklist.isEmpty) return;
    const fresh = items.filter((item) => this.isNew(item)).map(({ event }) => event);
    const isStored = (runId: string) => this.#storedRuns.has(runId);
    this.#blocked = await runner.run(this.blocklist.runsAmong(this.model, fresh, isStored), WRITER);
  }

  isNew({ event }: Admitted): boolean {
    return !this.#originals.has(event.id) && !this.#blocked.has(event.runId);
  }

  add(item: Admitted): Outcome {
    const { event } = item;
    const conflict = this.#conflict;
    this.#conflict = undefined;
    if (item.withParent && conflict?.id === event.parentEventId) return conflict.outcome;
    const original = this.#originals.get(event.id);
    if (original instanceof Damage) return rejected(original);
    if (original) return this.#repeat(item, original);
    if (this.#blocked.has(event.runId) || this.blocklist.holdsSpanOf(event)) return accepted('DROPPED', null);
    // A run may be erased while an annotation is on its way, which must not bring its id back. Only a score may wait.
    const needsRun = isAnnotation(event.type) && event.type !== 'run_score';
    if (needsRun && event.runId !== null && !this.#hasRun(event.runId))
      return rejected(badInput(`A "${event.type}" event cannot be the first of its run.`));
    const { flags, name, call, cause, usage, extra, texts } = item.facts as Facts;
    const refusal = event.type === 'run_score' ? this.#refuseScore(event, name, extra?.score) : null;
    if (refusal) return refusal;
    const clockZero = this.#tieClock(item);
    const header: StampedHeader = {
      id: event.id,
      type: event.type,
      timestamp: event.timestamp,
      agentName: event.agentName,
      runId: event.runId,
      threadId: event.threadId,
      parentEventId: event.parentEventId,
      position: this.head + this.entries.length + 1,
      receivedAt: this.time.receivedAt,
      stampOffset: this.time.stampOffset,
      bodyBytes: item.bodyBytes,
      name,
      flags: item.imported ? flags | IMPORTED : flags,
      call,
      usage,
      cause,
      clockZero,
      texts,
      extra: this.#labels.trim(event, extra, this.#storedRuns.get(event.runId) ?? null),
    };
    this.entries.push({ header: encodeHeader(header), body: item.body });
    this.headers.push(header);
    this.events.push(event);
    this.#runs.add(event.runId);
    this.#originals.set(event.id, {
      record: header,
      fingerprint: item.identity.fingerprint,
      content: () => contentHash(event),
    });
    return accepted('STORED', header);
  }

  #repeat({ identity, event }: Admitted, original: Original): Outcome {
    const { record } = original;
    if (isRetry(identity, event, original)) return accepted('DUPLICATE', record);
    const message = `The id ${quote(record.id)} is stored already, with other content. Give each event its own id.`;
    this.#conflict = { id: record.id, outcome: rejected(new EventailError('ID_CONFLICT', message)) };
    return this.#conflict.outcome;
  }

  #hasRun(runId: string): boolean {
    return this.#storedRuns.has(runId) || this.#runs.has(runId);
  }

  /** What becomes of a score that is not stored; else null. One whose run has yet to arrive waits for it. */
  #refuseScore({ runId }: AgentEvent, name: string | null, value: number | undefined): Outcome | null {
    if (runId === null || name === null || value === undefined)
      return rejected(badInput('A score needs a runId, a name and a numeric value.'));
    if (this.#hasRun(runId)) return null;
    if (this.blocklist.takesNoScore(runId)) return accepted('DROPPED', null);
    if (this.model.erasing.awaitedCount + this.#awaited++ < MOST_AWAITED_RUNS) return null;
    const message = `The run ${quote(runId)} has not arrived, and scores are waiting for ${MOST_AWAITED_RUNS} other runs already. Score only runs that are sent, and erase the scores of the others with deleteRun or retention.`;
    return rejected(new EventailError('LIMIT_EXCEEDED', message));
  }

  /** Puts a monotonic reading on its run's clock. Returns the clock's zero if this event is the one that ties it. */
  #tieClock({ event, clockZero }: Admitted): number | null {
    if (clockZero === null || event.runId === null) return null;
    const tied = this.#storedRuns.get(event.runId)?.clockZero ?? this.#clockZeros.get(event.runId);
    if (tied === undefined) {
      this.#clockZeros.set(event.runId, clockZero);
      return clockZero;
    }
    event.timestamp += tied - clockZero;
    return null;
  }
}
