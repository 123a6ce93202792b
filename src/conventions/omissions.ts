import type { JsonObject } from '../core/json.js';
import type { Message, Part } from './messages/message.js';
import type { TraceSpan } from './traces/trace-span.js';
import { amountOf, dig, listOf, nameOf, type Value } from './values.js';

// What a producer or a limit left out of a span, in words.

/** From a list of `{ key, bytes }`, which whoever made an event fit has added to it. */
function tooLarge(omitted: Value): string[] {
  return listOf(omitted).flatMap((item) => {
    const [key, bytes] = [nameOf(dig(item, 'key')), amountOf(dig(item, 'bytes'))];
    return key && bytes ? `${bytes} bytes of "${key}" were too large to store.` : [];
  });
}

/** Ask after the span's content has been read. `cut` are the keys of attributes that are known to be cut. */
export function tracedOmissions(span: TraceSpan, cut: string[]): string[] {
  const omissions: string[] = [];
  for (const thing of ['attribute', 'event', 'link']) {
    const count = amountOf(span.otel[`dropped_${thing}s_count`]);
    if (count)
      omissions.push(`The producer dropped ${count} ${thing}${count === 1 ? '' : 's'}, at its SDK's limit.`);
  }
  const broken = [...new Set([...span.broken, ...cut])];
  return [
    ...omissions,
    ...tooLarge(span.otel.omitted),
    ...broken.map((key) => `"${key}" was cut short, or is not valid JSON.`),
  ];
}

export function ownOmissions({ omitted, shortened }: JsonObject): string[] {
  const cut = shortened === true ? ['An event was too large, so its texts and lists were cut.'] : [];
  return [...tooLarge(omitted), ...cut];
}

/** For files whose data is missing, where nothing else says why. */
export function missingFiles(messages: Message[]): string[] {
  const isMissing = (part: Part) => part.type === 'media' && part.uri === null;
  const count = messages.flatMap(({ parts }) => parts.filter(isMissing)).length;
  return count > 0 ? [`The producer did not record ${count === 1 ? 'a file' : `${count} files`} whole.`] : [];
}
