import { type GraphQLResolveInfo, visit } from 'graphql';
import { badInput } from '../core/errors.js';
import type { Erased } from '../store/erasing.js';
import { builder } from './builder.js';
import { RunFilter } from './run-filter.js';
import { statesOf } from './subscribe.js';

/** The path of the first thing in a value that would not filter. */
function blankIn(value: unknown, path: string): string | undefined {
  if (typeof value === 'string' ? value.trim() === '' : value == null) return path;
  if (typeof value !== 'object') return undefined;
  const entries = Object.entries(value as object);
  if (entries.length === 0) return path;
  return entries.map(([key, inner]) => blankIn(inner, `${path}.${key}`)).find(Boolean);
}

/** GraphQL drops a field whose variable is not set, which would widen the filter without a word. */
function unsetVariableIn({ fieldNodes, variableValues }: GraphQLResolveInfo): string | undefined {
  let unset: string | undefined;
  const filter = fieldNodes[0]?.arguments?.find(({ name }) => name.value === 'filter');
  if (filter) {
    visit(filter, {
      Variable({ name }) {
        if (variableValues[name.value] === undefined) unset = `$${name.value}`;
      },
    });
  }
  return unset;
}

const EraseResult = builder.objectRef<Erased>('EraseResult').implement({
  description: 'What was erased, or would be.',
  fields: (t) => ({
    runs: t.expose('runs', { type: 'SafeInt', description: 'How many runs, delegates included.' }),
    events: t.expose('events', { type: 'SafeInt', description: 'How many events they had.' }),
  }),
});

builder.mutationFields((t) => ({
  deleteRun: t.field({
    type: 'SafeInt',
    description:
      'Erases a run, but not its delegates, from the store and all servers. Returns how many events it had.',
    args: { id: t.arg.id({ required: true, description: "The run's id." }) },
    resolve: (_, { id }, context) => context.write((store) => store.deleteRun(id)),
  }),
  eraseRuns: t.field({
    type: EraseResult,
    description:
      'Erases the matching runs and their delegates. A filter that is empty, or holds a null or an empty value, is refused.',
    extensions: { scans: true },
    args: {
      filter: t.arg({ type: RunFilter, required: true, description: 'Which runs.' }),
      dryRun: t.arg.boolean({ required: true, defaultValue: false, description: 'Only count them.' }),
    },
    resolve(_, { filter, dryRun }, context, info) {
      const blank = unsetVariableIn(info) ?? blankIn(filter, 'filter');
      if (blank)
        throw badInput(
          `"${blank}" is blank. A blank does not filter, so this could erase more than you mean.`,
        );
      return context.write((store) => store.eraseRuns(filter, dryRun));
    },
  }),
}));

builder.subscriptionField('runErased', (t) =>
  t.id({
    description: 'The id of each run that is erased from now on, by a mutation or by retention.',
    subscribe: (_, __, { model }) =>
      statesOf({ watch: (wake) => model.runs.watchErasures(wake), idOf: (id) => id }),
    resolve: (id) => id,
  }),
);
