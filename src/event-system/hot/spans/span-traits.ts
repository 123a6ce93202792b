import type { EventTable } from '../event-table.js';
import type { Trait } from './span-list.js';
import type { SpanTable } from './span-table.js';

function defineTraits(events: EventTable, spans: SpanTable) {
  const trait = (name: string, of: Trait['of']): Trait => ({ name, of });
  const startOf = (span: number) => spans.start.get(span);
  return {
    /** As its index in `FAMILIES`. */
    family: trait('family', (span) => spans.family.get(span)),
    parent: trait('parent', (span) => spans.parent.get(span)),
    name: trait('name', (span) => events.name.get(startOf(span))),
    /** The agent whose work it is, which it may have from its parent. */
    agent: trait('agent', (span) => spans.agent.get(span)),
    /** The agent that its start names. */
    ownAgent: trait('ownAgent', (span) => events.agent.get(startOf(span))),
    /** 1 if its start has a call id. */
    hasCall: trait('hasCall', (span) => Number(events.call.get(startOf(span)) !== 0)),
    /** 1 if its start is a `tool_call`. */
    announces: trait('announces', (span) => Number(events.typeOf(startOf(span)) === 'tool_call')),
  };
}

export type SpanTraits = ReturnType<typeof defineTraits>;

const known = new WeakMap<SpanTable, SpanTraits>();

/** What unended spans are looked up by. All runs of a table share one set. */
export function traitsOf(events: EventTable, spans: SpanTable): SpanTraits {
  const traits = known.get(spans) ?? defineTraits(events, spans);
  known.set(spans, traits);
  return traits;
}
