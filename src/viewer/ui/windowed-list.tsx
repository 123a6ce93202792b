import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** Rows drawn beyond each edge, so that scrolling shows no gap. */
const SPARE_ROWS = 8;

interface Props<Item> {
  label: string;
  class: string;
  /** A new array whenever the rows change. */
  items: readonly Item[];
  rowHeight: number;
  selected: string | undefined;
  /** Whether a list that is scrolled to its end stays there as it grows. */
  follows?: boolean;
  /** Whether a selected row that is in view stays there, whatever arrives around it. */
  keepsSelection?: boolean;
  onSelect(item: Item, by: 'pointer' | 'key'): void;
  /** Gets the keys that the list does not use, with the selected item. */
  onKey?(key: string, item: Item): void;
  onNearEnd?(): void;
  children(item: Item): ComponentChildren;
}

/** A list box of any length that draws only the rows in view, and holds them still as others arrive. */
export function WindowedList<Item extends { id: string }>(props: Props<Item>) {
  const { items, rowHeight, selected } = props;
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const drawn = useRef(items);
  const revealed = useRef<string | undefined>(undefined);
  const inView = useRef(false);
  const pressed = useRef<Item | undefined>(undefined);
  const index = selected === undefined ? -1 : items.findIndex((item) => item.id === selected);
  const height = box.current?.clientHeight ?? 0;

  const scrolled = box.current?.scrollTop ?? 0;
  let top = scrolled;
  if (drawn.current !== items && top > 0) {
    const was = Math.floor(top / rowHeight);
    const anchor = drawn.current[was]?.id;
    const is = items.findIndex((item) => item.id === anchor);
    if (props.follows && top + height >= drawn.current.length * rowHeight - 1) top = Number.POSITIVE_INFINITY;
    else if (is >= 0) top += (is - was) * rowHeight;
  }
  // A list that was hidden, as beside the details, comes back with its selection in view.
  if (height === 0 || (drawn.current !== items && inView.current && props.keepsSelection))
    revealed.current = undefined;
  drawn.current = items;
  if (revealed.current !== selected && height > 0 && (index >= 0 || selected === undefined)) {
    revealed.current = selected;
    const at = index * rowHeight;
    const nearest = index < 0 ? top : Math.min(Math.max(top, at + rowHeight - height), at);
    // A step scrolls as little as it can. A jump brings the row to the middle.
    top = Math.abs(nearest - top) > rowHeight ? at - (height - rowHeight) / 2 : nearest;
  }
  top = Math.max(0, Math.min(top, items.length * rowHeight - height));
  inView.current = index >= 0 && (index + 1) * rowHeight > top && index * rowHeight < top + height;
  const first = Math.max(0, Math.floor(top / rowHeight) - SPARE_ROWS);
  const end = Math.ceil((top + height) / rowHeight) + SPARE_ROWS;

  useLayoutEffect(() => {
    if (box.current && Math.abs(top - scrolled) >= 1) box.current.scrollTop = top;
    if (height > 0 && end >= items.length) props.onNearEnd?.();
  });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => redraw({}));
    observer.observe(box.current as Element);
    return () => observer.disconnect();
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const page = Math.floor(height / rowHeight);
    const moves: Record<string, number> = {
      ArrowDown: index + 1,
      j: index + 1,
      ArrowUp: index - 1,
      k: index - 1,
      PageDown: index + page,
      PageUp: index - page,
      Home: 0,
      End: items.length,
    };
    const to = moves[event.key];
    const item = items[to === undefined ? index : Math.max(0, Math.min(to, items.length - 1))];
    if (!item) return;
    if (to === undefined) props.onKey?.(event.key, item);
    else {
      event.preventDefault();
      props.onSelect(item, 'key');
    }
  }

  /** A row may move away between press and release, so it is the press that counts. A finger may mean to scroll. */
  function onPress(event: PointerEvent, item: Item): void {
    const onControl = (event.target as Element).closest('a, button');
    pressed.current = event.button === 0 && !onControl ? item : undefined;
    if (event.pointerType === 'mouse') selectPressed();
  }

  function selectPressed(): void {
    if (pressed.current) props.onSelect(pressed.current, 'pointer');
    pressed.current = undefined;
  }

  return (
    <div
      ref={box}
      class={`list ${props.class}`}
      role="listbox"
      tabIndex={0}
      aria-label={props.label}
      aria-activedescendant={index >= first && index < end ? `${id}-${index}` : undefined}
      onScroll={() => redraw({})}
      onKeyDown={onKeyDown}
      onClick={selectPressed}
      onPointerCancel={() => {
        pressed.current = undefined;
      }}
    >
      <div style={{ height: `${items.length * rowHeight}px`, paddingTop: `${first * rowHeight}px` }}>
        {items.slice(first, end).map((item, offset) => (
          // biome-ignore lint/a11y/useFocusableInteractive: the list has the focus and takes the keys
          <div
            key={item.id}
            id={`${id}-${first + offset}`}
            class="row"
            role="option"
            aria-selected={item.id === selected}
            aria-posinset={first + offset + 1}
            aria-setsize={items.length}
            style={{ height: `${rowHeight}px` }}
            onPointerDown={(event) => onPress(event, item)}
          >
            {props.children(item)}
          </div>
        ))}
      </div>
    </div>
  );
}
