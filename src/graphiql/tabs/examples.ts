const FILES = import.meta.glob<string>('../../../schema/examples/*.graphql', {
  query: '?raw',
  import: 'default',
  eager: true,
});

/** Each example's text, by the id of its tab. A file's number gives its place, and may change without making it new. */
export const EXAMPLES = new Map(
  Object.entries(FILES)
    .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
    .map(([path, query]) => [path.replace(/.*\/\d*-?/, 'example:'), query]),
);
