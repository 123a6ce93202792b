import { amountOf, dig, listOf, nameOf } from '../values.js';
import type { TraceSpan } from './trace-span.js';

/** What the producer or a limit left out of a span, in words. Ask after its content has been read. */
export function omissionsOf(span: TraceSpan): string[] {
  const omissions: string[] = [];
  for (const thing of ['attribute', 'event', 'link']) {
    const count = amountOf(span.otel[`dropped_${thing}s_count`]);
    if (count)
      omissions.push(`The producer dropped ${count} ${thing}${count === 1 ? '' : 's'}, at its SDK's limit.`);
  }
  for (const item of listOf(span.otel.omitted)) {
    const [key, bytes] = [nameOf(dig(item, 'key')), amountOf(dig(item, 'bytes'))];
    if (key && bytes) omissions.push(`${bytes} bytes of "${key}" were too large to store.`);
  }
  for (const key of span.broken) omissions.push(`"${key}" was cut short, or is not valid JSON.`);
  return omissions;
}
