import type { Builder } from './builder.js';
import type { StatusRef } from './outcome-types.js';

/** Defines `RunFilter`. */
export function defineRunFilter(builder: Builder, Status: StatusRef) {
  const ScoreRange = builder.inputType('ScoreRange', {
    description: "A condition on a run's latest score of one name. With neither end, any such score matches.",
    fields: (t) => ({
      name: t.string({ required: true, description: "The score's name." }),
      min: t.float({ description: 'At least this.' }),
      max: t.float({ description: 'At most this.' }),
    }),
  });

  return builder.inputType('RunFilter', {
    description: 'Fields combine with AND; an empty string or list does not filter.',
    fields: (t) => ({
      id: t.id({ description: 'Only this run.' }),
      agentName: t.string({ description: 'With this among its agents.' }),
      threadId: t.id({ description: 'In this thread.' }),
      status: t.field({ type: [Status], description: 'With any of these statuses.' }),
      hasErrors: t.boolean({ description: 'With or without failures inside it, whatever its status.' }),
      isRoot: t.boolean({ description: 'True for runs that no other delegated to; false for delegates.' }),
      metadata: t.field({
        type: 'JSON',
        description: "An object. Each of its keys equals that of the run's first event.",
      }),
      since: t.field({ type: 'DateTime', description: 'Started at or after this.' }),
      until: t.field({ type: 'DateTime', description: 'Started before this.' }),
      labels: t.field({ type: 'Labels', description: 'With each of these labels.' }),
      text: t.string({
        description:
          'With this in any of its events, as `EventFilter.text` finds it, or in its streamed text joined.',
      }),
      search: t.string({
        description:
          "As `text`, for a search box: it also looks in the run's id, its agents and its events' types.",
      }),
      score: t.field({ type: ScoreRange, description: 'With such a score.' }),
      minCost: t.float({ description: 'Costing at least this, with its delegates.' }),
      isPriced: t.boolean({
        description: "With or without a cost that leaves out no model call, its delegates' included.",
      }),
      minDurationMs: t.float({
        description: 'Lasting at least this long. A running run counts its time so far.',
      }),
      minRepeatedCalls: t.int({
        description: 'Having called one tool this often with the same arguments, as in a loop.',
      }),
    }),
  });
}
