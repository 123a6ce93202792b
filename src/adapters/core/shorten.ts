import { OMITTED } from '../../conventions/messages/message.js';
import { shrink } from './shrink.js';

type Details = Record<string, unknown>;

/** A shorter text takes too little room to be worth losing. */
const SHORTEST_FILE = 1024;
const DATA_URI_HEAD = /^data:[^,]{0,200};base64,/;

/** The length of what precedes the base64 in a text that holds a file. Undefined for any other text. */
function startOfFile(text: string): number | undefined {
  if (text.length < SHORTEST_FILE) return undefined;
  const start = DATA_URI_HEAD.exec(text)?.[0].length ?? 0;
  return /[^\w+/=-]/.test(text.slice(start)) ? undefined : start;
}

/** The details with a mark in the place of each file, and a list of what went. Undefined if they hold no file. */
function withoutFiles(details: Details): Details | undefined {
  const kept: [string, unknown][] = [];
  const omitted: { key: string; bytes: number }[] = [];
  for (const [key, whole] of Object.entries(details)) {
    let bytes = 0;
    const json = JSON.stringify(whole, (_, value) => {
      const start = typeof value === 'string' ? startOfFile(value) : undefined;
      if (start === undefined) return value;
      bytes += value.length - start;
      return value.slice(0, start) + OMITTED;
    });
    kept.push([key, JSON.parse(json)]);
    if (bytes > 0) omitted.push({ key, bytes });
  }
  return omitted.length > 0 ? { ...Object.fromEntries(kept), omitted } : undefined;
}

/**
 * What to send in place of details that were refused for their size, as parsed from their JSON. First the files go,
 * since a part of one is of no use. If that is refused too, the texts are cut. After that, it gives undefined.
 */
export function shorten(details: Details): Details | undefined {
  if (details.shortened) return undefined;
  return withoutFiles(details) ?? { ...shrink(details), shortened: true };
}
