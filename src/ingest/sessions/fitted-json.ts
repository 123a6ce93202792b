import { OMITTED } from '../../conventions/messages/message.js';
import { DEFAULT_LIMITS } from '../../core/limits.js';
import type { RawEvent } from '../raw-event.js';

/**
 * An event as JSON that is within the default limit. A prompt with a few large photos is past it, and its run must not
 * lose its start for that. So the longest texts are cut, as those of a span are.
 */
export function fittedJson(event: RawEvent): string {
  const room = DEFAULT_LIMITS.eventBytes;
  let json = JSON.stringify(event);
  // A character takes three bytes at most.
  const isTooLarge = () => json.length * 3 > room && Buffer.byteLength(json) > room;
  for (let longest = room / 2; longest >= 1024 && isTooLarge(); longest /= 4) {
    json = JSON.stringify(event, (_, value) =>
      typeof value === 'string' && value.length > longest ? value.slice(0, 1000) + OMITTED : value,
    );
  }
  return json;
}
