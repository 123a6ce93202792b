import type { ComponentChildren } from 'preact';
import { session } from '../data/session.js';
import type { SpanKind, Status } from '../generated/graphql.js';
import { capitalized, cost, plural } from './format.js';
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

export function Loading() {
  return <Note>{session.connection === 'reconnecting' ? 'Waiting for the server…' : 'Loading…'}</Note>;
}

interface CostProps {
  of: { cost: number | null; estimatedCost: number | null };
  /** How many model calls it leaves out. */
  unpriced?: number | undefined;
}

function originOf(total: number, estimated: number | null): string {
  if (!estimated) return 'As its producer reported it';
  const part = estimated < total ? `${cost(estimated)} of this is estimated` : 'Estimated';
  return `${part} from the price list, in US dollars`;
}

/** A cost, with ≈ before it if any of it comes from the price list, and + after it if it leaves calls out. */
export function Cost({ of, unpriced }: CostProps) {
  if (of.cost === null) return null;
  const gap = unpriced ? `. It leaves out ${plural(unpriced, 'model call')} with no price` : '';
  return (
    <span title={originOf(of.cost, of.estimatedCost) + gap}>
      {of.estimatedCost ? '≈' : ''}
      {cost(of.cost)}
      {gap && '+'}
    </span>
  );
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

/** Stands beside a list until something in it is chosen. */
export function Unchosen({ children }: { children: ComponentChildren }) {
  return (
    <section class="unchosen">
      <p>{children}</p>
      <p class="keys">
        <span>
          <kbd>↑</kbd> <kbd>↓</kbd> move
        </span>
        <span>
          <kbd>/</kbd> search
        </span>
        <span>
          <kbd>1</kbd> to <kbd>5</kbd> pages
        </span>
      </p>
    </section>
  );
}
