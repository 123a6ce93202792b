import type { RunDiff } from './diff.js';
import { isCall, type Step } from './steps.js';

/** Many instrumentations record no prompts or arguments by default, and a scoped token is not shown them. */
const hasContent = ({ row }: Step) =>
  (row.arguments ?? row.result ?? row.input?.[0] ?? row.output?.[0]) != null;

const differsByNoise = (a: Step, b: Step) =>
  [...a.fields].some(([name, { text }]) => text !== b.fields.get(name)?.text);

/** The verdict on two runs that part at none of their steps. It claims no more than was compared. */
export function samenessOf({ steps, parting }: RunDiff): string {
  const pairs = steps.flatMap(({ a, b }) => (a && b ? [{ a, b }] : []));
  const calls = pairs.filter(({ b }) => isCall(b.row));
  const empty = calls.filter(({ a, b }) => !hasContent(a) && !hasContent(b)).length;
  const unseen =
    empty > 0
      ? ` There is no content to compare in ${empty} of ${calls.length} calls: it was not recorded, or is hidden from you.`
      : '';
  if (parting) return `The runs take the same steps, and differ in how they end.${unseen}`;
  if (unseen) return `The runs take the same steps.${unseen}`;
  const noise = pairs.some(({ a, b }) => differsByNoise(a, b)) ? ' apart from ids and times' : '';
  return `The runs take the same steps, with the same content${noise}.`;
}
