import { badInput } from '../core/errors.js';
import type { Key, RunView, ThreadTotals, ThreadView } from '../event-system/index.js';
import type { Builder, Ref } from './builder.js';
import { connectionOf, type Page, pageArgs, pageSize } from './connection.js';
import type { Context } from './context.js';
import { rankedPage } from './ranking.js';
import type { Refs } from './refs.js';

const LIST = 'turns';

/** Going through a run and its delegates costs as much as this many fields. */
const RUN_COST = 0.2;

const knownTotals = new WeakMap<ThreadView, Promise<ThreadTotals>>();

/** The fields of one thread share one look at its runs. */
function totalsOf(thread: ThreadView, context: Context): Promise<ThreadTotals> {
  const read = async () => {
    const totals = await context.run(context.model.threads.totals(thread));
    context.spend(totals.runCount * RUN_COST);
    return totals;
  };
  const totals = knownTotals.get(thread) ?? read();
  knownTotals.set(thread, totals);
  return totals;
}

interface PageArgs {
  first?: number | null | undefined;
  after?: string | null | undefined;
  last?: number | null | undefined;
  before?: string | null | undefined;
}

async function runsPage(thread: ThreadView, args: PageArgs, context: Context): Promise<Page<RunView>> {
  const keyOf = (cursor: string | null | undefined): Key | null => {
    if (cursor == null) return null;
    const { score, position } = context.readCursor(cursor, LIST);
    if (score === null) throw badInput('"after" and "before" must be cursors from a page of this list.');
    return { time: score, position };
  };
  if (args.first != null && args.last != null) throw badInput('Pass "first" or "last", not both.');
  const fromEnd = args.last != null || (args.first == null && args.before != null && args.after == null);
  const size = fromEnd ? pageSize(context, args.last, 'last') : pageSize(context, args.first);
  const [from, to] = (fromEnd ? [args.before, args.after] : [args.after, args.before]).map(keyOf);
  const step = fromEnd ? -1 : 1;
  const read = (key: Key | null, direction: number, limit: number) =>
    context.run(context.model.threads.runs(thread, key, direction > 0, limit));

  const found = await read(from ?? null, step, size + 1);
  const isInside = (run: RunView) =>
    !to || (run.startedAt - to.time || run.firstPosition - to.position) * step < 0;
  const nodes = found.filter(isInside).slice(0, size);
  if (fromEnd) nodes.reverse();
  const ahead = () => found.length > nodes.length;
  const behind = async () =>
    from != null && (await read({ ...from, position: from.position + step }, -step, 1)).length > 0;
  return {
    nodes,
    head: context.head,
    cursorAt: (index) =>
      context.cursors.inList(
        LIST,
        (nodes[index] as RunView).firstPosition,
        (nodes[index] as RunView).startedAt,
      ),
    hasNext: fromEnd ? behind : ahead,
    hasPrevious: fromEnd ? ahead : behind,
    total: async () => (await totalsOf(thread, context)).runCount,
  };
}

/** Adds `Thread`, and the fields that lead to one. Returns the type. */
export function addThreads(
  builder: Builder,
  { PageInfo, Run, RunConnection, RunFilter, Usage }: Refs,
): Ref<ThreadView> {
  const Thread = builder.objectRef<ThreadView>('Thread').implement({
    description: 'The runs that share a thread id: usually one conversation.',
    fields: (t) => ({
      id: t.exposeID('id', { description: 'The thread id of its runs.' }),
      title: t.string({
        nullable: true,
        description: "Its first run's.",
        async resolve(thread, _, context) {
          const [first] = await context.run(context.model.threads.runs(thread, null, true, 1));
          return first && context.excerpt(context.model.runs.title(first));
        },
      }),
      labels: t.field({
        type: 'Labels',
        description: "The first value of each key among its runs' labels.",
        resolve: async (thread, _, context) => (await totalsOf(thread, context)).labels,
      }),
      startedAt: t.expose('startedAt', { type: 'DateTime', description: 'When its first run started.' }),
      lastActivityAt: t.expose('lastActivityAt', {
        type: 'DateTime',
        description: 'The timestamp of its latest event, scores aside.',
      }),
      runCount: t.int({
        description: 'How many `runs` it has.',
        resolve: async (thread, _, context) => (await totalsOf(thread, context)).runCount,
      }),
      errorCount: t.int({
        description: 'The failures in its runs and their delegates.',
        resolve: async (thread, _, context) => (await totalsOf(thread, context)).errorCount,
      }),
      usage: t.field({
        type: Usage,
        description: 'The tokens and cost of its runs and their delegates.',
        resolve: async (thread, _, context) => (await totalsOf(thread, context)).usage,
      }),
      unpriced: t.field({
        type: 'SafeInt',
        description: 'The model calls that `usage.cost` leaves out.',
        resolve: async (thread, _, context) => (await totalsOf(thread, context)).unpriced,
      }),
      runs: t.field({
        type: RunConnection,
        description:
          'Its runs, oldest first, without those that they delegated to. Use `last` for the newest.',
        args: {
          ...pageArgs(t.arg),
          last: t.arg.int({ description: 'How many to return from the end, instead of `first`.' }),
          before: t.arg({ type: 'Cursor', description: 'End before this cursor.' }),
        },
        resolve: runsPage,
      }),
    }),
  });

  const ThreadConnection = connectionOf(builder, Thread, PageInfo);

  builder.objectField(Run, 'thread', (t) =>
    t.field({
      type: Thread,
      nullable: true,
      description: 'Its conversation; null if its events name none.',
      resolve: ({ threadId }, _, context) =>
        threadId === null ? null : context.run(context.model.threads.get(threadId)),
    }),
  );

  builder.queryFields((t) => ({
    thread: t.field({
      type: Thread,
      nullable: true,
      description: 'One thread. Null for an id that no run has.',
      args: { id: t.arg.id({ required: true, description: "The thread's id." }) },
      resolve: (_, { id }, context) => context.run(context.model.threads.get(id)),
    }),
    threads: t.field({
      type: ThreadConnection,
      description: 'The threads that have a matching run, latest activity first.',
      extensions: { scans: true },
      args: { filter: t.arg({ type: RunFilter, description: 'Which runs.' }), ...pageArgs(t.arg) },
      resolve: (_, args, context) =>
        rankedPage(context, 'threads', { ...args, orderBy: 'ACTIVITY' }, (size, after) =>
          context.model.threads.rank(args.filter ?? {}, size, after),
        ),
    }),
  }));

  return Thread;
}
