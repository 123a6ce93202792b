import type { Builder } from './builder.js';
import type { StatusRef } from './outcome-types.js';

/** Defines `SpanFilter`, and the kinds that it may name. */
export function defineSpanFilter(builder: Builder, Status: StatusRef) {
  const SpanKind = builder.enumType('SpanKind', {
    description: 'What kind of work a span is.',
    values: {
      RUN: { description: 'A whole run, where the producer marks it.' },
      AGENT: { description: "An agent's work on one request." },
      TURN: { description: "One round of an agent's loop." },
      MODEL: { description: 'A call to a model.' },
      STREAM: { description: "The streaming of a model's answer." },
      TOOL: { description: 'A call to a tool.' },
      TASK: { description: "A team's task." },
      OPERATION: { description: 'Any other work.' },
    },
  });

  const SpanFilter = builder.inputType('SpanFilter', {
    description: 'Fields combine with AND; an empty string or list does not filter.',
    fields: (t) => ({
      kind: t.field({ type: [SpanKind], description: 'Of any of these kinds.' }),
      name: t.string({ description: 'With this name.' }),
      agentName: t.string({ description: 'Of this agent.' }),
      runId: t.id({ description: 'In this run.' }),
      rootRunId: t.id({ description: 'In this run or its delegates.' }),
      threadId: t.id({ description: 'In this thread.' }),
      labels: t.field({ type: 'Labels', description: 'In a run with each of these labels.' }),
      status: t.field({ type: [Status], description: 'With any of these statuses.' }),
      since: t.field({ type: 'DateTime', description: 'Started at or after this.' }),
      until: t.field({ type: 'DateTime', description: 'Started before this.' }),
    }),
  });

  return { SpanFilter, SpanKind };
}
