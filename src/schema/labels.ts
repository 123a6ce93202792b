import type { LabelValue as Value } from '../event-system/index.js';
import type { Builder } from './builder.js';
import { pageSize } from './connection.js';
import type { Refs } from './refs.js';

/** Adds a run's labels, and the queries for their keys and values. */
export function addLabels(builder: Builder, { Run }: Refs): void {
  const LabelValue = builder.objectRef<Value>('LabelValue').implement({
    description: 'One value of a label.',
    fields: (t) => ({
      value: t.exposeString('value', { description: 'The value.' }),
      runCount: t.expose('runCount', {
        type: 'SafeInt',
        description: 'How many runs have it, delegates included.',
      }),
    }),
  });

  builder.objectField(Run, 'labels', (t) =>
    t.field({
      type: 'Labels',
      description:
        "The first value of each key in its events' metadata. A delegate also has those of its parent's keys that it lacks.",
      resolve: (run, _, context) => context.run(context.model.runs.labels(run)),
    }),
  );

  builder.queryFields((t) => ({
    labelKeys: t.stringList({
      description: 'The keys of all labels that some run has, in order.',
      resolve: async (_, __, context, info) =>
        context.list(await context.run(context.model.runs.labelKeys()), info),
    }),
    labelValues: t.field({
      type: [LabelValue],
      description: "One label's values, the most common first.",
      extensions: { scans: true },
      args: {
        key: t.arg.string({ required: true, description: "The label's key." }),
        prefix: t.arg.string({ description: 'Only values that begin with this.' }),
        first: t.arg.int({ description: 'How many to return: 100 by default.' }),
      },
      async resolve(_, { key, prefix, first }, context, info) {
        const values = context.model.runs.labelValues(key, prefix ?? '', pageSize(context, first));
        return context.list(await context.run(values), info);
      },
    }),
  }));
}
