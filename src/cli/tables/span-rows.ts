import type { EventsEndpoint } from '../events-endpoint.js';
import {
  MoreSpanRowsDocument,
  type RunFilter,
  type RunOfRowFragment,
  type SpanOfRowFragment as Span,
  SpanCountDocument,
  SpanRowsDocument,
} from '../generated/graphql.js';
import { Pager } from '../pager.js';
import { runPages } from '../runs/run-pages.js';
import { MEASURES, type Usage } from './table.js';

export interface SpanRow {
  run: RunOfRowFragment;
  /** Null in the row for a run's usage that lies in no span. */
  span: Span | null;
  parentId: string | undefined;
  /** Its usage less that of the spans inside it, so that a sum over rows counts nothing twice. */
  ownUsage: Usage;
}

/** A difference this small, against what was subtracted, comes from rounding. */
const ROUNDING = 1e-12;

/** A span, or a run's top level, whose inner spans are still being read. */
class OpenSpan {
  readonly #inner: Partial<Usage> = {};

  constructor(
    readonly span: Span | null,
    readonly usage: Usage,
  ) {}

  addInner(usage: Usage): void {
    for (const [measure] of MEASURES)
      if (usage[measure] !== null) this.#inner[measure] = (this.#inner[measure] ?? 0) + usage[measure];
  }

  get ownUsage(): Usage {
    const own = { ...this.usage };
    for (const [measure] of MEASURES) {
      const inner = this.#inner[measure];
      if (inner == null) continue;
      const rest = (own[measure] ?? 0) - inner;
      own[measure] = Math.abs(rest) <= inner * ROUNDING ? null : rest;
    }
    return own;
  }
}

/** Turns a run's spans, which come depth first, into rows. A span's row follows those of the spans inside it. */
class RunSpans {
  readonly #top: OpenSpan;
  readonly #open: OpenSpan[] = [];
  /** A run that is under way may repeat a span on a later page. */
  readonly #seen = new Set<string>();

  constructor(private readonly run: RunOfRowFragment & { usage: Usage }) {
    this.#top = new OpenSpan(null, run.usage);
  }

  /** Gives the rows that these spans complete. */
  *add(spans: Span[]): Generator<SpanRow> {
    for (const span of spans) {
      if (this.#seen.has(span.id)) continue;
      this.#seen.add(span.id);
      yield* this.#closeFrom(span.depth);
      (this.#open.at(-1) ?? this.#top).addInner(span.usage);
      this.#open.push(new OpenSpan(span, span.usage));
    }
  }

  *end(): Generator<SpanRow> {
    yield* this.#closeFrom(0);
    const { ownUsage } = this.#top;
    if (Object.values(ownUsage).some((amount) => amount !== null))
      yield { run: this.run, span: null, parentId: undefined, ownUsage };
  }

  *#closeFrom(depth: number): Generator<SpanRow> {
    while (this.#open.length > depth) {
      const { span, ownUsage } = this.#open.pop() as OpenSpan;
      yield { run: this.run, span, parentId: this.#open.at(-1)?.span?.id, ownUsage };
    }
  }
}

async function* spansOfRuns(
  endpoint: EventsEndpoint,
  filter: RunFilter,
  full: boolean,
): AsyncGenerator<SpanRow[]> {
  const more = new Pager(endpoint, MoreSpanRowsDocument, ({ run }) => run?.spans.pageInfo);
  for await (const page of runPages(endpoint, SpanRowsDocument, { filter, full })) {
    for (const { spans, ...run } of page) {
      const rows = new RunSpans(run);
      if (spans.pageInfo.hasNextPage) {
        yield [...rows.add(spans.nodes)];
        for await (const data of more.pages({ id: run.id, full }, spans.pageInfo.endCursor))
          yield [...rows.add(data.run?.spans.nodes ?? [])];
        yield [...rows.end()];
      } else {
        yield [...rows.add(spans.nodes), ...rows.end()];
      }
    }
  }
}

/** The spans of the matching runs, run by run. Without a filter all spans are expected, so it tells of those in no run. */
export async function* spanRows(
  endpoint: EventsEndpoint,
  filter: RunFilter,
  full: boolean,
): AsyncGenerator<SpanRow[]> {
  const takesAll = Object.values(filter).every((condition) => condition === undefined);
  let missing = takesAll ? (await endpoint.query(SpanCountDocument, {})).data.spanStats.count : 0;
  for await (const rows of spansOfRuns(endpoint, filter, full)) {
    missing -= rows.filter(({ span }) => span).length;
    yield rows;
  }
  if (missing > 0)
    console.error(`eventail: Spans that lie in no run are not in the table. The store has ${missing}.`);
}
