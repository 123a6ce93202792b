import type { JsonObject } from '../../core/json.js';
import { dig, listOf, nameOf, objectOf, type Value } from '../values.js';
import type { Part } from './message.js';

/** One citation in any provider's shape. Null if it has neither an address nor a title. */
export function sourcePart(citation: Value): Part | null {
  const item =
    typeof citation === 'string' && /^https?:/.test(citation) ? { url: citation } : objectOf(citation);
  const inner =
    item.url_citation ??
    item.web ??
    item.retrievedContext ??
    item.retrieved_context ??
    dig(item, 'location', 'web');
  const all = { ...item, ...objectOf(inner) };
  const url = nameOf(all.url ?? all.uri) ?? null;
  const title = nameOf(all.title ?? all.document_title ?? all.filename) ?? null;
  return url || title ? { type: 'source', url, title } : null;
}

/** The sources that a text, a message or a whole response cites. */
export function citedBy(item: JsonObject): Part[] {
  const cited =
    item.annotations ??
    item.search_results ??
    item.citations ??
    dig(item, 'groundingMetadata', 'groundingChunks') ??
    dig(item, 'grounding_metadata', 'grounding_chunks');
  return listOf(cited)
    .map(sourcePart)
    .filter((part) => part !== null);
}

/** Providers cite a source again for each sentence that rests on it. This keeps the first mention. */
export function withoutRepeatedSources(parts: Part[]): Part[] {
  const seen = new Set<string>();
  return parts.filter((part) => {
    if (part.type !== 'source') return true;
    const key = JSON.stringify([part.url, part.title]);
    return !seen.has(key) && seen.add(key);
  });
}
