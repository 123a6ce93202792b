import type { ExtraFacts } from '../conventions/index.js';
import type { KnownRun } from '../event-system/index.js';
import type { AgentEvent } from '../events/event.js';

/**
 * Keeps one commit's headers free of labels that cannot change their run's. Most producers repeat their labels on
 * every event, but a run takes each key's value from the earliest event that has that key.
 */
export class NewLabels {
  /** For each run and key, the time of the earliest event that has the key. */
  readonly #earliest = new Map<string, Map<string, number>>();

  /** Takes the labels that count for nothing out of the facts of the commit's next event. */
  trim(
    { runId, type, timestamp, parentEventId, metadata }: AgentEvent,
    extra: ExtraFacts | null,
    run: KnownRun | null,
  ): ExtraFacts | null {
    if (!extra?.labels || runId === null || type === 'run_score') return extra;
    const times = this.#earliest.get(runId) ?? new Map(run?.labelTimes);
    this.#earliest.set(runId, times);
    const { labels, ...others } = extra;
    // A trace's root goes before the spans that begin with it.
    const winsTies = parentEventId === null && metadata.otel !== undefined;
    const kept = labels.filter(([key]) => {
      const earliest = times.get(key) ?? Number.POSITIVE_INFINITY;
      return timestamp < earliest || (winsTies && timestamp === earliest);
    });
    for (const [key] of kept) times.set(key, timestamp);
    if (kept.length > 0) return { ...others, labels: kept };
    return Object.keys(others).length > 0 ? others : null;
  }
}
