import type { ComponentChildren } from 'preact';
import { href, type Params, route, setParams } from '../data/route.js';
import type { SpentFragment, Status } from '../generated/graphql.js';
import { capitalized, duration, plural, shortTime } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Cost, Loading, Note, Problem } from '../ui/parts.js';
import { WindowedList } from '../ui/windowed-list.js';

interface RowProps {
  status?: Status;
  title: string;
  time: string;
  durationMs?: number | null;
  usage?: SpentFragment;
  /** The model calls that the cost leaves out. */
  unpriced?: number;
  errors?: number;
  /** What stands below the title. */
  children: ComponentChildren;
}

export function Row({ status, title, time, durationMs, usage, unpriced, errors, children }: RowProps) {
  return (
    <>
      <span class="first">
        {status && <Icon name={status} label={capitalized(status)} />}
        <span class="title clip" title={title}>
          {title}
        </span>
        <time class="figure">{shortTime(time)}</time>
      </span>
      <span class="second">
        {children}
        {errors ? <span class="danger">{plural(errors, 'error')}</span> : null}
        <span class="figure amounts">
          {usage && <Cost of={usage} unpriced={unpriced} />}
          {durationMs != null && <span>{duration(durationMs)}</span>}
        </span>
      </span>
    </>
  );
}

/** Moves the focus into the selected run once that has loaded, unless the user has moved on by then. */
function enterRun(from = document.activeElement, id = route.params.run): void {
  if (!id || route.params.run !== id || document.activeElement !== from) return;
  const list = document.querySelector<HTMLElement>(`.run[data-run="${CSS.escape(id)}"] .list`);
  if (list) list.focus();
  else setTimeout(() => enterRun(from, id), 50);
}

interface Props<Item> {
  noun: string;
  /** Undefined while loading. */
  items: Item[] | undefined;
  hasMore: boolean | undefined;
  error: string | undefined;
  selected: string | undefined;
  loadMore(): void;
  /** A link that opens the list's query in GraphiQL. */
  query: ComponentChildren;
  /** The parameters that show an item. */
  open(item: Item): Params;
  children(item: Item): ComponentChildren;
}

/** The list on the left of a page, whatever it lists. */
export function ResultList<Item extends { id: string }>(props: Props<Item>) {
  const { noun, items, error } = props;
  function onSelect(item: Item, by: 'pointer' | 'key'): void {
    const changes = props.open(item);
    // An item that lies in no run is shown in the tail.
    if (changes.run === null) location.assign(href('tail', { event: changes.event }));
    else setParams(changes, by === 'pointer' ? 'push' : 'replace');
  }
  return (
    <>
      <Problem error={error} />
      {!items && !error && <Loading />}
      {items?.length === 0 && <Note>No {noun}s match.</Note>}
      <WindowedList
        label={`${capitalized(noun.toUpperCase())}s`}
        class={`result-list ${noun}-list`}
        items={items ?? []}
        rowHeight={56}
        selected={props.selected}
        onSelect={onSelect}
        onKey={(key) => key === 'Enter' && enterRun()}
        onNearEnd={() => items && props.loadMore()}
      >
        {props.children}
      </WindowedList>
      {items && items.length > 0 && (
        <footer class="list-end">
          <span class="count">
            {props.hasMore && 'The first '}
            {plural(items.length, noun)}
          </span>
          {props.query}
        </footer>
      )}
    </>
  );
}
