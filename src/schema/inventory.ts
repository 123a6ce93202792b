import type { AgentInfo, EventTypeInfo } from '../event-system/index.js';
import type { Builder } from './builder.js';

/** Adds the queries for the event types and agents that the store knows. */
export function addInventory(builder: Builder): void {
  const TypeInfo = builder.objectRef<EventTypeInfo>('EventTypeInfo').implement({
    description: 'An event type.',
    fields: (t) => ({
      type: t.exposeString('type', { description: 'Its name, such as "tool_call".' }),
      category: t.exposeString('category', {
        description: 'One of core, lifecycle, advanced, team, session, agent, tool, run and custom.',
      }),
      count: t.expose('count', { type: 'SafeInt', description: 'How many events of it are stored.' }),
    }),
  });

  const Agent = builder.objectRef<AgentInfo>('Agent').implement({
    description: 'An agent that events name.',
    fields: (t) => ({
      name: t.exposeString('name', { description: 'Its name.' }),
      eventCount: t.expose('eventCount', {
        type: 'SafeInt',
        description: 'How many of its events are stored.',
      }),
      lastSeenAt: t.expose('lastSeenAt', {
        type: 'DateTime',
        description: 'The timestamp of its latest event.',
      }),
    }),
  });

  builder.queryFields((t) => ({
    eventTypes: t.field({
      type: [TypeInfo],
      description: 'The catalog, and every custom type that is stored.',
      resolve: async (_, __, context, info) =>
        context.list(await context.run(context.model.events.types()), info),
    }),
    agents: t.field({
      type: [Agent],
      description: 'All agents, by name.',
      resolve: async (_, __, context, info) =>
        context.list(await context.run(context.model.events.agents()), info),
    }),
  }));
}
