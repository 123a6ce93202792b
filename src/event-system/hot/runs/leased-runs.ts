import type { Run } from '../run.js';

const NONE: ReadonlySet<Run> = new Set();

/** The runs that may be held under each lease. Any event of a run lists it, and the server takes out those that have ended. */
export class LeasedRuns {
  readonly all = new Set<Run>();
  readonly #byLease = new Map<string, Set<Run>>();

  under(lease: string): ReadonlySet<Run> {
    return this.#byLease.get(lease) ?? NONE;
  }

  add(run: Run): void {
    const { control } = run;
    if (!control || control.isIndexed || control.leases.size === 0) return;
    control.isIndexed = true;
    this.all.add(run);
    for (const lease of control.leases.keys())
      this.#byLease.set(lease, (this.#byLease.get(lease) ?? new Set()).add(run));
  }

  remove(run: Run): void {
    const { control } = run;
    if (!control || !this.all.delete(run)) return;
    control.isIndexed = false;
    for (const lease of control.leases.keys()) {
      const runs = this.#byLease.get(lease);
      if (runs?.delete(run) && runs.size === 0) this.#byLease.delete(lease);
    }
  }
}
