import { now } from '../../core/time.js';
import type { LoadedPart } from '../hot/loaded-part.js';
import type { Run } from '../hot/run.js';
import { withLinked } from '../hot/runs/delegation.js';
import { ANCESTORS, DELEGATES, PARENT } from '../hot/runs/run-change.js';
import type { Tables } from '../hot/tables.js';
import type { Labels } from '../part/labels.js';
import { NO_LABELS, pairsOf } from '../part/labels.js';
import type { ListedRun } from '../part/listed-run.js';
import type { RunFilter } from '../part/run-filter.js';
import { wantedLabels } from '../part/run-filter.js';
import type { Task } from '../task.js';
import { Erasures } from './erasures.js';

/** @param source The run itself, or a delegate of its own that has changed. */
export type Listener = (run: Run, source: Run) => void;

const ANY = '';
const runKey = (id: string | null) => `r${id}`;
const threadKey = (id: string | null) => `t${id}`;
const labelKey = (key: string, value: string) => `l${key.length} ${key}${value}`;

/** The keys under which every run that can match a filter is announced. */
function keysOf({ id, threadId, labels }: RunFilter): string[] {
  if (id) return [runKey(id)];
  if (threadId) return [threadKey(threadId)];
  const [key, values] = wantedLabels(labels)[0] ?? [];
  return key && values ? values.map((value) => labelKey(key, value)) : [ANY];
}

/** Tells each open watch of the changes that may concern it, without asking the others. */
export class Watches {
  readonly erasures = new Erasures();
  /** Told of each run that is reloaded, and of its state in the cold index. */
  readonly onReload = new Set<(run: Run, was: ListedRun) => void>();
  /** Told of each stretch of time that has passed. */
  readonly onTime = new Set<(from: number, until: number) => void>();
  readonly #tables: Tables;
  readonly #listeners = new Map<string, Set<Listener>>();
  /** How many listeners go by a label. */
  #byLabel = 0;
  /** The runs that have changed since the last announcement, and whom that concerns. */
  readonly #changed = new Map<Run, number>();
  /** The labels that runs had in the cold index. One may be reloaded without the parent that gave it a label. */
  readonly #coldLabels = new WeakMap<Run, Labels>();
  #checkedUntil = now();

  constructor(hot: LoadedPart) {
    const { tables } = hot;
    this.#tables = tables;
    tables.onRunChange = (run, concerns) => {
      if (!run.isListed) return;
      if (run.erased) hot.forget(run);
      if (this.#listeners.size > 0) this.#changed.set(run, (this.#changed.get(run) ?? 0) | concerns);
    };
  }

  /** The listener hears of every change of a run that matches the filter, or did, and of some others. Returns the function that stops it. */
  listen(filter: RunFilter, listener: Listener): () => void {
    const keys = keysOf(filter);
    const weight = filter.id || filter.threadId || keys[0] === ANY ? 0 : 1;
    let listening = true;
    this.#byLabel += weight;
    for (const key of keys) this.#listeners.set(key, (this.#listeners.get(key) ?? new Set()).add(listener));
    return () => {
      if (listening) this.#byLabel -= weight;
      listening = false;
      for (const key of keys) {
        const listeners = this.#listeners.get(key);
        if (listeners?.delete(listener) && listeners.size === 0) this.#listeners.delete(key);
      }
    };
  }

  noteReload(run: Run, was: ListedRun): void {
    this.#coldLabels.set(run, was.labels);
    for (const listener of this.onReload) listener(run, was);
  }

  announce(): void {
    if (this.#changed.size === 0) return;
    const sources = (concern: number) =>
      [...this.#changed].flatMap(([run, concerns]) => (concerns & concern ? [run] : []));
    // Each run is told once, however many of its relatives have changed.
    const runs = new Set([
      ...this.#changed.keys(),
      ...withLinked(sources(ANCESTORS), 'delegators'),
      ...withLinked(sources(DELEGATES), 'delegates'),
    ]);
    for (const source of sources(PARENT | ANCESTORS)) {
      for (const run of source.delegators ?? []) {
        runs.add(run);
        this.#tell(runKey(run.id), run, source);
      }
    }
    for (const run of runs) {
      for (const key of [ANY, runKey(run.id), ...(run.threads ?? []).map(threadKey)])
        this.#tell(key, run, run);
    }
    if (this.#byLabel > 0) this.#tellByLabel(runs);
    this.#changed.clear();
  }

  *passTime(): Task<void> {
    const tables = this.#tables;
    const until = now();
    this.erasures.forgetOld();
    if (this.#listeners.size > 0) yield* tables.runIndex.refresh();
    const from = this.#checkedUntil;
    this.#checkedUntil = until;
    if (this.#listeners.size === 0) return;
    for (const run of tables.runIndex.endedByTime(from, until)) this.#changed.set(run, PARENT);
    for (const listener of this.onTime) listener(from, until);
    this.announce();
  }

  #tell(key: string, run: Run, source: Run): void {
    // A link can lead to a run that has only scores so far.
    if (!run.isListed) return;
    for (const listener of this.#listeners.get(key) ?? []) listener(run, source);
  }

  /**
   * Tells the listeners of every label that a run has, had or may inherit. To know which it has now would take
   * working out its spans.
   */
  #tellByLabel(runs: ReadonlySet<Run>): void {
    const below = new Map<Run, Run[]>();
    const holders = new Map<string, Set<Run>>();
    for (const run of withLinked(runs, 'delegators')) {
      for (const above of run.delegators ?? []) if (!below.get(above)?.push(run)) below.set(above, [run]);
      const evicted = this.#coldLabels.get(run) ?? NO_LABELS;
      for (const pair of [...pairsOf(run.ownLabels), ...pairsOf(run.labels), ...pairsOf(evicted)]) {
        const key = labelKey(...pair);
        if (this.#listeners.has(key)) holders.set(key, (holders.get(key) ?? new Set()).add(run));
      }
    }
    for (const [key, found] of holders) {
      for (const run of found) {
        for (const delegate of below.get(run) ?? []) found.add(delegate);
        if (runs.has(run)) this.#tell(key, run, run);
      }
    }
  }
}
