import type { EventRecord } from '../header.js';
import type { Reader } from '../read-model.js';
import type { Meter, Task } from '../task.js';
import type { Grant } from './grant.js';
import type { Whole } from './members.js';
import { ScopeFilter } from './scope-filter.js';
import { ScopedEvents } from './scoped-events.js';
import { ScopedRuns } from './scoped-runs.js';
import { ScopedSpans } from './scoped-spans.js';
import { ScopedThreads } from './scoped-threads.js';

/**
 * A `Reader` that holds only a scope's runs, and shows of them only what a grant reveals. What is outside reads as
 * absent, and what is hidden as null or empty. Its parts implement the whole interface, so a method that is added to
 * `Reader` does not compile until it has been decided on here. Make one for each execution: it remembers its runs.
 */
export class ScopedView implements Reader {
  readonly events: ScopedEvents;
  readonly runs: ScopedRuns;
  readonly spans: ScopedSpans;
  readonly threads: ScopedThreads;
  readonly #scopeFilter: ScopeFilter;

  /** @param meter Told of the work that grows with the scope. It never hears of what is outside. */
  constructor(whole: Whole, grant: Grant, meter?: Meter) {
    const scopeFilter = new ScopeFilter(whole, grant, meter);
    this.#scopeFilter = scopeFilter;
    this.events = new ScopedEvents(scopeFilter);
    this.runs = new ScopedRuns(scopeFilter);
    this.spans = new ScopedSpans(scopeFilter);
    this.threads = new ScopedThreads(scopeFilter);
  }

  /** Those of some stored events that are in the scope. */
  shown(events: readonly EventRecord[]): Task<EventRecord[]> {
    return this.#scopeFilter.events(events);
  }
}
