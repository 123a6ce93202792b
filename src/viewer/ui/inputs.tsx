import { useEffect, useRef, useState } from 'preact/hooks';
import { route, setParams } from '../data/route.js';

interface InputProps {
  param: string;
  label: string;
  placeholder?: string;
  type?: 'search' | 'number';
  shortcut?: string;
  list?: string;
}

/**
 * A text box for one parameter of the route, which follows once typing pauses.
 * Esc empties it. Enter and ↓ go on to the list that it filters.
 */
export function ParamInput({
  param,
  label,
  placeholder = label,
  type = 'search',
  shortcut,
  list,
}: InputProps) {
  const value = route.params[param] ?? '';
  const [draft, setDraft] = useState<string>();
  const timer = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);

  function commit(text: string): void {
    clearTimeout(timer.current);
    setParams({ [param]: text });
    setDraft(undefined);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const input = event.currentTarget as HTMLInputElement;
    const movesOn = event.key === 'Enter' || (event.key === 'ArrowDown' && type === 'search' && !list);
    if (event.isComposing || (!movesOn && event.key !== 'Escape')) return;
    event.preventDefault();
    commit(movesOn ? input.value : '');
    input.blur();
    if (!movesOn) return;
    const rows = input.closest('section')?.querySelector<HTMLElement>('.list');
    rows?.focus();
    if (input.value === value) rows?.dispatchEvent(new KeyboardEvent('keydown', { key: 'Home' }));
  }

  return (
    <input
      {...({ type, list, step: 'any' } as object)}
      aria-label={label}
      aria-keyshortcuts={shortcut}
      placeholder={placeholder}
      spellcheck={false}
      value={draft ?? value}
      onKeyDown={onKeyDown}
      onInput={({ currentTarget: { value: typed } }) => {
        setDraft(typed);
        clearTimeout(timer.current);
        timer.current = window.setTimeout(() => commit(typed), 250);
      }}
    />
  );
}

export type Options = readonly (readonly [value: string, label: string])[];

export const asOptions = (values: readonly string[]): Options => values.map((value) => [value, value]);

export function Select(props: {
  label: string;
  value: string;
  options: Options;
  onChange(value: string): void;
}) {
  const { value, options } = props;
  return (
    <select
      aria-label={props.label}
      value={value}
      onChange={(event) => props.onChange(event.currentTarget.value)}
    >
      {[...options, ...(options.some(([each]) => each === value) ? [] : asOptions([value]))].map(
        ([each, label]) => (
          <option key={each} value={each}>
            {label}
          </option>
        ),
      )}
    </select>
  );
}

/** A menu for one parameter of the route. `fallback` is what holds while the route has none. */
export function ParamSelect(props: { param: string; label: string; options: Options; fallback?: string }) {
  const value = route.params[props.param] ?? props.fallback ?? '';
  return <Select {...props} value={value} onChange={(chosen) => setParams({ [props.param]: chosen })} />;
}
