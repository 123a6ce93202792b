import type { ExtraFacts } from '../conventions/index.js';
import type { KnownRun } from '../event-system/index.js';
import type { AgentEvent } from '../events/event.js';
import { isAnnotation } from '../events/roles.js';

/**
 * Keeps one commit's headers free of labels that cannot change their run's. Most producers repeat their labels on
 * every event, but a run takes each key's value from the earliest event that has that key, and beyond that only
 * notes whether the key has had a second value.
 */
export class NewLabels {
  readonly #known = new Map<string, KnownRun['labels']>();

  /** Takes the labels that count for nothing out of the facts of the commit's next event. */
  trim(
    { runId, type, timestamp, parentEventId, metadata }: AgentEvent,
    extra: ExtraFacts | null,
    run: KnownRun | null,
  ): ExtraFacts | null {
    if (!extra?.labels || runId === null || isAnnotation(type)) return extra;
    const known = this.#known.get(runId) ?? new Map(run?.labels);
    this.#known.set(runId, known);
    const { labels, ...others } = extra;
    // A trace's root goes before the spans that begin with it.
    const winsTies = parentEventId === null && metadata.otel !== undefined;
    const kept = labels.filter(([key, value]) => {
      const { time = Number.POSITIVE_INFINITY, onlyValue = value } = known.get(key) ?? {};
      const isEarliest = timestamp < time || (winsTies && timestamp === time);
      const isSecondValue = onlyValue !== null && onlyValue !== value;
      if (!isEarliest && !isSecondValue) return false;
      known.set(key, { time: Math.min(time, timestamp), onlyValue: isSecondValue ? null : onlyValue });
      return true;
    });
    if (kept.length > 0) return { ...others, labels: kept };
    return Object.keys(others).length > 0 ? others : null;
  }
}
