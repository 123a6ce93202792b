import { useMemo, useState } from 'preact/hooks';
import type { Change } from '../../trace/changes.js';
import type { StepDiff } from '../../trace/diff.js';
import type { Piece } from '../../trace/diff-text.js';
import { isRun } from '../../trace/read-trace.js';
import type { Step } from '../../trace/steps.js';
import { href } from '../data/route.js';
import type { SpanKind } from '../generated/graphql.js';
import { cut } from '../ui/format.js';
import { Cost, KindTag, StatusBadge } from '../ui/parts.js';
import { FigureChange } from './figures.js';

/** How much of a change shows before the user asks for more: lines, and the characters and pieces of each. */
const FIRST = { lines: 30, characters: 600, pieces: 100 };

function PieceText({ piece: { text, is }, mark, length }: { piece: Piece; mark: string; length: number }) {
  if (is === 'skipped') return <i>{text}</i>;
  if (is === 'same') return text;
  return mark === '-' ? <del>{cut(text, length)}</del> : <ins>{cut(text, length)}</ins>;
}

function ChangeView({ change }: { change: Change }) {
  const lines = useMemo(() => change.lines(), [change]);
  const [scale, setScale] = useState(1);
  const [characters, pieces] = [FIRST.characters * scale, FIRST.pieces * scale];
  // Each side has its own allowance, so that a long text in A does not push out B's.
  const counts = { '-': 0, '+': 0, ' ': 0 };
  const shown = lines.filter(({ mark }) => ++counts[mark] <= FIRST.lines * scale);
  const isCut =
    shown.length < lines.length ||
    shown.some(
      (line) => line.pieces.length > pieces || line.pieces.some(({ text }) => text.length > characters),
    );
  return (
    <div class="change">
      <h3>{change.field}</h3>
      <div class="lines">
        {shown.map(({ mark, pieces: all }, index) => (
          <div key={index} data-mark={mark} class={all.length === 1 ? 'whole' : undefined}>
            {all.slice(0, pieces).map((piece, at) => (
              <PieceText key={at} piece={piece} mark={mark} length={characters} />
            ))}
          </div>
        ))}
        {isCut && (
          <button type="button" class="link more" onClick={() => setScale(scale * 10)}>
            Show more
          </button>
        )}
      </div>
    </div>
  );
}

function OpenLink({ step, side }: { step: Step | undefined; side: string }) {
  if (!step) return null;
  return (
    <a href={href('runs', { run: step.runId, span: isRun(step.row) ? null : step.row.id })}>Open in {side}</a>
  );
}

export function StepView({ each, isParting }: { each: StepDiff; isParting: boolean }) {
  const { a, b, number, step, changes, figures } = each;
  const { row } = step;
  const only = a && b ? undefined : a ? 'A' : 'B';
  return (
    <article class={`step ${isParting ? 'parting' : ''}`} data-step={number} data-only={only}>
      <header>
        <span class="figure number">{number || ''}</span>
        <KindTag kind={row.kind.toUpperCase() as SpanKind} delegated={isRun(row) && number > 0} />
        <b class="clip">{number === 0 ? 'How the runs end' : row.name}</b>
        {only && <span class="only">Only in {only}</span>}
        {only && row.status !== 'SUCCEEDED' && <StatusBadge status={row.status} />}
        {only && row.usage.cost !== null && <Cost of={row.usage} />}
        {a &&
          b &&
          figures.map((figure) => <FigureChange key={figure.name} figure={figure} a={a.row} b={b.row} />)}
        <span class="open">
          <OpenLink step={a} side="A" />
          <OpenLink step={b} side="B" />
        </span>
      </header>
      {changes.map((change) => (
        <ChangeView key={change.field} change={change} />
      ))}
    </article>
  );
}
