import { href, route } from '../data/route.js';
import { Note } from '../ui/parts.js';
import { DiffView } from './diff-view.js';
import { RunPicker } from './run-picker.js';

/** `#/diff?a=…&b=…`. While it names only one run, it offers runs for the other side. */
export function DiffPage() {
  const { a, b, exact } = route.params;
  const chosen = a || b;
  return (
    <main class="diff scrolls">
      {a && b && <DiffView key={JSON.stringify([a, b, exact])} a={a} b={b} exact={Boolean(exact)} />}
      {chosen && !(a && b) && <RunPicker key={chosen} chosen={chosen} />}
      {!chosen && (
        <Note>
          <a href={href('runs')}>Open a run</a>, and press Diff.
        </Note>
      )}
    </main>
  );
}
