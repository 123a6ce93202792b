import { addLabels, labelValue } from '../conventions/labels.js';
import { badInput, quote } from '../core/errors.js';
import type { AgentEvent } from '../events/event.js';

/** Who publishes a request's events. */
export interface Author {
  /** The labels of its key, which are put into each event's metadata over any that it has. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** Throws if it may not publish this event. */
  checkEvent?(event: AgentEvent): void;
}

/** Gives an event its author's labels. They go first, since only an event's first labels count. */
export function stamp(event: AgentEvent, labels: Author['labels']): AgentEvent {
  if (!labels) return event;
  event.metadata = { ...labels, ...event.metadata, ...labels };
  // An object lists keys that are whole numbers before all others, whatever order they were given in.
  if (!/^\d/.test(Object.keys(event.metadata)[0] ?? '')) return event;
  const counted = new Set(addLabels(event.metadata)?.map(([key]) => key));
  const lost = Object.keys(labels).find((key) => !counted.has(labelValue(key)));
  if (!lost) return event;
  throw badInput(`The event has so many labels that its key's label ${quote(lost)} has no room.`);
}
