import type { Producer, TraceKind } from '../producers/producer.js';
import { guessedUsage } from '../producers/unknown.js';
import { ALL_MEASURES, hasTokens, inclusive, type Measure, type Usage } from '../usage.js';
import { amountOf } from '../values.js';
import type { TraceSpan } from './trace-span.js';

/** For each producer's table of usage, the measure that each attribute gives, and its place among that measure's. */
const usageKeys = new WeakMap<object, Map<string, [Measure, rank: number]>>();

/** Adds the figures that `usage` lacks. A table names many more attributes than a span has, so this goes by the span's. */
function addAttributes(usage: Usage, span: TraceSpan, table: NonNullable<Producer['usage']>): void {
  let measures = usageKeys.get(table);
  if (!measures) {
    measures = new Map();
    for (const measure of ALL_MEASURES) {
      for (const [rank, key] of table[measure]?.entries() ?? []) measures.set(key, [measure, rank]);
    }
    usageKeys.set(table, measures);
  }
  const ranks: Usage = {};
  for (const key of span.keys) {
    const found = measures.get(key);
    const amount = found && amountOf(span.get(key));
    if (!found || amount === undefined) continue;
    const [measure, rank] = found;
    if (usage[measure] !== undefined && (ranks[measure] ?? -1) < rank) continue;
    usage[measure] = amount;
    ranks[measure] = rank;
  }
}

function addMissing(usage: Usage, more: Usage | undefined): void {
  for (const key in more) (usage as Record<string, unknown>)[key] ??= more[key as Measure];
}

/**
 * A span's tokens and cost, from its attributes and then from its response. The fallback is asked about a span that
 * no producer knows, and about a model call in which they find no tokens.
 */
export function spanUsage(
  span: TraceSpan,
  kind: TraceKind,
  producers: Producer[],
  isGuessed: boolean,
): Usage {
  let usage: Usage = {};
  for (const { usage: table } of producers) if (table) addAttributes(usage, span, table);
  for (const { responseUsage } of kind === 'model' ? producers : []) {
    if (responseUsage) addMissing(usage, responseUsage(span));
  }
  if (isGuessed || (kind === 'model' && !hasTokens(usage))) addMissing(usage, guessedUsage(span));
  for (const producer of producers) usage = producer.correctUsage?.(usage, span, kind) ?? usage;
  return inclusive(usage);
}
