export type Params = Record<string, string | null | undefined>;

function read(): { page: string; params: Record<string, string> } {
  const [, page = '', search] = /^#\/([a-z]*)\??(.*)/.exec(location.hash) ?? [];
  return { page: page || 'runs', params: Object.fromEntries(new URLSearchParams(search)) };
}

/** What is shown, such as `#/runs?run=42`. It lives in the fragment, so it survives a reload and reaches no log. */
export const route = read();

let changed = () => {};

export function onRouteChange(listener: () => void): void {
  changed = listener;
  addEventListener('hashchange', () => {
    Object.assign(route, read());
    listener();
  });
}

const filled = (params: Params) =>
  Object.entries(params).filter((entry): entry is [string, string] => Boolean(entry[1]));

export function href(page: string, params: Params = {}): string {
  const search = String(new URLSearchParams(filled(params)));
  return `#/${page}${search && `?${search}`}`;
}

/** This page with some parameters changed. An empty one is removed. */
export function hrefWith(changes: Params): string {
  return href(route.page, { ...route.params, ...changes });
}

/** Changes parameters. Unless told to, it makes no step in the history, as for typing and for moving a selection. */
export function setParams(changes: Params, step: 'push' | 'replace' = 'replace'): void {
  const address = hrefWith(changes);
  if (address !== location.hash) history[`${step}State`](null, '', address);
  Object.assign(route, read());
  changed();
}

/** Selects a span or an event. Opening the details is a step in the history, so Back closes them. */
export function select(changes: Params): void {
  setParams(changes, route.params.span || route.params.event ? 'replace' : 'push');
}

/** The parameters that show another run, with nothing in it selected. */
export const openRun = (run: string | null) => ({
  run,
  span: null,
  event: null,
  zoom: null,
  find: null,
  ops: null,
});
