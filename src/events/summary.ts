const LENGTH = 160;
/** The keys that say most, in the order shown. Their values need no label. */
const TELLING = [
  'toolname',
  'model',
  'operation',
  'error',
  'message',
  'content',
  'response',
  'result',
  'output',
];

/** The start of a text, on one line. It is a copy, so it does not keep a large original in memory. */
function cut(text: string, length: number): string {
  const start = text.length <= length ? text : `${[...text.slice(0, length + 1)].slice(0, -1).join('')}…`;
  return start.replace(/\s+/g, ' ');
}

const rank = (key: string) => TELLING.indexOf(key.replaceAll('_', '').toLowerCase());
const asText = (value: unknown) => cut(typeof value === 'string' ? value : JSON.stringify(value), LENGTH);

/** An event's details in one line. */
export function summarize(details: unknown): string {
  const entries = Object.entries(details ?? {}).filter(([, value]) => value !== null && value !== '');
  const telling = entries.filter(([key]) => rank(key) >= 0).sort(([a], [b]) => rank(a) - rank(b));
  const others = entries.filter(([key]) => rank(key) < 0 && !/^call_?id$/i.test(key)).slice(0, 8);
  const parts = [
    ...telling.map(([, value]) => asText(value)),
    ...others.map(([key, value]) => `${key}: ${asText(value)}`),
  ];
  return cut(parts.join(' · '), 2 * LENGTH);
}
