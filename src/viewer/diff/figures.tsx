import type { Figure } from '../../trace/diff-figures.js';
import type { TraceRow } from '../../trace/read-trace.js';
import { duration, whole } from '../ui/format.js';
import { Cost } from '../ui/parts.js';

const signed = new Intl.NumberFormat('en', {
  style: 'percent',
  signDisplay: 'always',
  maximumSignificantDigits: 3,
});

/** A figure of two runs or steps, with how it changed if that is worth telling. */
export function FigureChange({ figure, a, b }: { figure: Figure; a: TraceRow; b: TraceRow }) {
  const show = (amount: number | null, row: TraceRow) => {
    if (amount === null) return 'none';
    if (figure.name === 'cost') return <Cost of={row.usage} />;
    return figure.name === 'duration' ? duration(amount) : whole(amount);
  };
  return (
    <span class="figure-change">
      <small>{figure.name}</small> {show(figure.a, a)} → {show(figure.b, b)}
      {figure.change !== null && <b> {signed.format(figure.change)}</b>}
    </span>
  );
}
