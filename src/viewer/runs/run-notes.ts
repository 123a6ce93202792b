import type { LiveRun } from '../../client/index.js';
import { useAnswer } from '../data/use-answer.js';
import type { Watch } from '../data/watch.js';
import {
  ActivityDocument,
  type ErrorEventsFragment,
  ErrorEventsFragmentDoc,
  RunNotesDocument,
  type RunNotesQuery,
  TypedDocumentString,
} from '../generated/graphql.js';
import { errorLine } from '../ui/format.js';

/** The newest failures and model calls get notes. Reading them takes their bodies, so the rest wait to be selected. */
const NOTED_SPANS = 200;

/** What a span's row shows from its events' bodies. */
export interface SpanNotes {
  failure?: string;
  /** The `error` events in it, which may not have failed it. */
  errors: { id: string; summary: string }[];
  firstTokenMs?: number | null;
  omissions?: string[];
}

export interface RunNotes {
  run: RunNotesQuery['run'];
  spans: Map<string, SpanNotes>;
}

/** The `error` events of any number of runs, in one request. */
async function errorsIn(watch: Watch, runIds: string[]) {
  const names = runIds.map((_, index) => `run${index}`);
  const document = new TypedDocumentString<
    Record<string, ErrorEventsFragment | null>,
    Record<string, string>
  >(
    `query ErrorEvents(${names.map((name) => `$${name}: ID!`)}) {
      ${names.map((name) => `${name}: run(id: $${name}) { ...ErrorEvents }`)}
    } ${ErrorEventsFragmentDoc}`,
  );
  const runs = await watch.query(
    document,
    Object.fromEntries(runIds.map((id, index) => [`run${index}`, id])),
  );
  return Object.values(runs).flatMap((run) => run?.events.nodes ?? []);
}

async function readNotes(watch: Watch, { id, spans: shown }: LiveRun): Promise<RunNotes> {
  const { run, failed, calls } = await watch.query(RunNotesDocument, { id, spans: NOTED_SPANS });
  const spans = new Map<string, SpanNotes>(calls.nodes.map((call) => [call.id, { ...call, errors: [] }]));
  const notesOf = (id: string) => spans.get(id) ?? (spans.set(id, { errors: [] }).get(id) as SpanNotes);
  for (const { id, error } of failed.nodes) notesOf(id).failure = errorLine(error ?? '');
  const runIds = [...new Set([id, ...shown.map(({ runId }) => runId)])];
  for (const error of run?.totalErrorCount ? await errorsIn(watch, runIds) : [])
    if (error.span) notesOf(error.span.id).errors.push(error);
  return { run, spans };
}

/** Read again when a span changes, a stop is asked for, or a failure comes that changes none. */
export function useRunNotes(id: string, run: LiveRun | null) {
  return useAnswer(async (watch) => run && readNotes(watch, run), [id, run === null, run?.cancelRequested], {
    revision: run?.spans,
    restMs: 500,
    follow(watch, refresh) {
      let failures: number | undefined;
      watch.subscribe(ActivityDocument, { filter: { id } }, ({ runUpdated: { totalErrorCount } }) => {
        if (totalErrorCount !== failures) refresh();
        failures = totalErrorCount;
      });
    },
  });
}
