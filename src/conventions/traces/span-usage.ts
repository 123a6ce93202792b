import type { Producer, TraceKind } from '../producers/producer.js';
import { guessedUsage } from '../producers/unknown.js';
import { hasTokens, inclusive, type Measure, type Usage } from '../usage.js';
import { amountOf } from '../values.js';
import type { TraceSpan } from './trace-span.js';

function addAttributes(usage: Usage, span: TraceSpan, table: NonNullable<Producer['usage']>): void {
  for (const name in table) {
    const measure = name as Measure;
    for (const key of table[measure] ?? []) {
      const amount = amountOf(span.get(key));
      if (amount !== undefined) usage[measure] ??= amount;
    }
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
