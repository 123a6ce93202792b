import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { route, setParams } from '../data/route.js';
import { session } from '../data/session.js';
import type { SpanKind, Status } from '../generated/graphql.js';
import { capitalized } from './format.js';
import { Icon } from './icon.js';

export function StatusBadge({ status }: { status: Status }) {
  return (
    <span class={`badge ${status}`}>
      <Icon name={status} />
      {capitalized(status)}
    </span>
  );
}

export function KindTag({ kind, delegated }: { kind: SpanKind; delegated?: boolean }) {
  return (
    <span class={`kind ${kind}`}>
      {delegated && <Icon name="delegate" label="Delegate" />}
      {kind === 'OPERATION' ? 'op' : kind.toLowerCase()}
    </span>
  );
}

export function Problem({ error }: { error: string | undefined }) {
  if (!error) return null;
  return (
    <p class="problem" role="alert">
      {error}{' '}
      <button type="button" class="link" onClick={() => session.startOver()}>
        Try again
      </button>
    </p>
  );
}

/** Stands where there is nothing to show. It fades in late, so a quick load does not flicker. */
export function Note({ children }: { children: ComponentChildren }) {
  return <p class="note">{children}</p>;
}

/** Labelled values. Those that are missing are left out. */
export function Facts({ of, class: kind }: { of: Record<string, ComponentChildren>; class: string }) {
  const known = Object.entries(of).filter(([, value]) => value != null && value !== false && value !== '');
  return (
    <dl class={kind}>
      {known.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A text box for one parameter of the route, which follows once typing pauses. */
export function ParamInput(props: { param: string; label: string; shortcut?: string; list?: string }) {
  const value = route.params[props.param] ?? '';
  const [draft, setDraft] = useState<string>();
  const timer = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  return (
    <input
      type="search"
      aria-label={props.label}
      aria-keyshortcuts={props.shortcut}
      placeholder={props.label}
      list={props.list}
      spellcheck={false}
      value={draft ?? value}
      onInput={({ currentTarget: { value: typed } }) => {
        setDraft(typed);
        clearTimeout(timer.current);
        timer.current = window.setTimeout(() => {
          setParams({ [props.param]: typed });
          setDraft(undefined);
        }, 250);
      }}
    />
  );
}

/** A menu for one parameter of the route. `options` holds values and their labels. */
export function ParamSelect(props: { param: string; label: string; options: (readonly [string, string])[] }) {
  return (
    <select
      aria-label={props.label}
      value={route.params[props.param] ?? ''}
      onChange={({ currentTarget }) => setParams({ [props.param]: currentTarget.value })}
    >
      {props.options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}
