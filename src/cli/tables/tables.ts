import { toMessage } from '../../trace/transcript.js';
import type { EventsEndpoint } from '../events-endpoint.js';
import {
  RunRowsDocument,
  type RunRowsQuery,
  ScoreRowsDocument,
  type ScoreRowsQuery,
} from '../generated/graphql.js';
import { runPages } from '../runs/run-pages.js';
import { type SpanRow, spanRows } from './span-rows.js';
import { type Field, runFields, type Table, type TableOptions, tableOf, usageFields } from './table.js';

type RunRow = { run: RunRowsQuery['runs']['nodes'][number] };
type ScoredRun = ScoreRowsQuery['runs']['nodes'][number];
type ScoreRow = { run: ScoredRun; score: ScoredRun['scores'][number] };

function runs(endpoint: EventsEndpoint, options: TableOptions): Table {
  async function* rows(full: boolean) {
    for await (const page of runPages(endpoint, RunRowsDocument, { filter: options.filter, full }))
      yield page.map((run) => ({ run }));
  }
  const fields: Field<RunRow>[] = [
    ['run_id', 'text', ({ run }) => run.id],
    ['title', 'text', ({ run }) => run.title],
    ['status', 'text', ({ run }) => run.status],
    ['error', 'text', ({ run }) => run.error],
    ['started_at', 'time', ({ run }) => run.startedAt],
    ['ended_at', 'time', ({ run }) => run.endedAt],
    ['duration_ms', 'number', ({ run }) => run.durationMs],
    ['agent_names', 'json', ({ run }) => run.agentNames],
    ['event_count', 'integer', ({ run }) => run.eventCount],
    ['error_count', 'integer', ({ run }) => run.errorCount],
    ['scores', 'json', ({ run }) => Object.fromEntries(run.scores.map(({ name, value }) => [name, value]))],
    ...runFields(options),
    ...usageFields('', ({ run }: RunRow) => run.usage),
    ['unpriced', 'integer', ({ run }) => run.unpriced],
    ...usageFields('inclusive_', ({ run }: RunRow) => run.totalUsage),
  ];
  const content: Field<RunRow>[] = [
    ['request', 'text', ({ run }) => run.request],
    ['answer', 'text', ({ run }) => run.answer],
  ];
  return tableOf(options, fields, content, rows);
}

function spans(endpoint: EventsEndpoint, options: TableOptions): Table {
  const fields: Field<SpanRow>[] = [
    ['run_id', 'text', ({ run }) => run.id],
    ['span_id', 'text', ({ span }) => span?.id],
    ['parent_span_id', 'text', ({ parentId }) => parentId],
    ['depth', 'integer', ({ span }) => span?.depth],
    ['kind', 'text', ({ span }) => span?.kind],
    ['name', 'text', ({ span }) => span?.name],
    ['agent_name', 'text', ({ span }) => span?.agentName],
    ['status', 'text', ({ span }) => span?.status],
    ['error', 'text', ({ span }) => span?.error],
    ['started_at', 'time', ({ span }) => span?.startedAt],
    ['ended_at', 'time', ({ span }) => span?.endedAt],
    ['duration_ms', 'number', ({ span }) => span?.durationMs],
    ...runFields(options),
    ...usageFields('', ({ ownUsage }: SpanRow) => ownUsage),
    ...usageFields('inclusive_', ({ span }: SpanRow) => span?.usage),
  ];
  const content: Field<SpanRow>[] = [
    ['input', 'json', ({ span }) => span?.input?.map(toMessage)],
    ['output', 'json', ({ span }) => span?.output?.map(toMessage)],
    ['arguments', 'json', ({ span }) => span?.arguments],
    ['result', 'json', ({ span }) => span?.result],
    ['finish_reason', 'text', ({ span }) => span?.finishReason],
    ['first_token_ms', 'number', ({ span }) => span?.firstTokenMs],
  ];
  return tableOf(options, fields, content, (full) => spanRows(endpoint, options.filter, full));
}

function scores(endpoint: EventsEndpoint, options: TableOptions): Table {
  async function* rows() {
    for await (const page of runPages(endpoint, ScoreRowsDocument, { filter: options.filter }))
      yield page.flatMap((run) => run.scores.map((score) => ({ run, score })));
  }
  const fields: Field<ScoreRow>[] = [
    ['run_id', 'text', ({ run }) => run.id],
    ['name', 'text', ({ score }) => score.name],
    ['value', 'number', ({ score }) => score.value],
    ['comment', 'text', ({ score }) => score.comment],
    ['scored_at', 'time', ({ score }) => score.event.timestamp],
    ...runFields(options),
  ];
  return tableOf(options, fields, [], rows);
}

export const TABLES = { runs, spans, scores };
