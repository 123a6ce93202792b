import { FATAL } from '../../../conventions/index.js';
import { hashJson } from '../../../core/hash.js';
import type { Family } from '../../../events/roles.js';
import type { Tables } from '../../hot/tables.js';

// A chunk has keys for its spans that can still take an end. By these, an end that names no parent finds the chunk.
// They follow `UnendedSpans.match`.

const ANY = 0;

export const callKey = (run: number, family: Family, call: number) => hashJson([run, family, call]);

type Name = string | null | typeof ANY;

const nameKey = (run: number, family: Family, agent: Name, name: Name, mayHaveCall: boolean) =>
  hashJson([run, family, agent, name, mayHaveCall]);

/** None if the span has had its end. */
export function keysOfSpan({ events, spans }: Tables, run: number, span: number): number[] {
  const [start, end] = [spans.start.get(span), spans.end.get(span)];
  if (end !== 0 && !events.is(end, FATAL) && events.typeOf(end) !== 'cancellation') return [];
  const [family, call] = [spans.familyOf(span), events.call.get(start)];
  const keys = call ? [callKey(run, family, call)] : [];
  for (const agent of [events.names.text(spans.agent.get(span)), ANY] as const) {
    for (const name of [events.names.text(events.name.get(start)), ANY] as const) {
      keys.push(nameKey(run, family, agent, name, true));
      if (!call) keys.push(nameKey(run, family, agent, name, false));
    }
  }
  return keys;
}

/** The keys of the spans that an end may close if none has its call id. */
export function keysOfEnd({ events }: Tables, run: number, end: number, family: Family): number[] {
  const name = events.names.text(events.ownName(end));
  const agent = family === 'EXTERNAL' ? name : events.names.text(events.agent.get(end));
  // Within a run, a missing agent name matches any.
  const agents: Name[] = run === 0 ? [agent] : agent === null ? [ANY] : [agent, null];
  const names: Name[] = name === null ? [ANY] : [name, null];
  return agents.flatMap((each) =>
    names.map((named) => nameKey(run, family, each, named, !events.call.get(end))),
  );
}
