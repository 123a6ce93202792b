type Params = Record<string, string | null | undefined>;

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

/** Changes parameters without a step in the history, as for typing and for moving a selection. */
export function setParams(changes: Params): void {
  route.params = Object.fromEntries(filled({ ...route.params, ...changes }));
  location.replace(hrefWith({}));
  changed();
}

/** The parameters that show another run, with nothing in it selected. */
export const openRun = (run: string | null) => ({ run, span: null, event: null, zoom: null, find: null });
