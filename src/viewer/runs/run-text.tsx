import type { LiveRun } from '../../client/index.js';
import { LongText } from '../inspector/panel.js';

/** What the run has said so far, below the waterfall. */
export function RunText({ run }: { run: LiveRun }) {
  if (!run.answer) return null;
  return (
    <section class="run-text" aria-label="Text">
      <h3>Text</h3>
      <div>
        <div>
          <LongText text={run.answer} class="prose" streaming={run.status === 'RUNNING'} />
        </div>
      </div>
    </section>
  );
}
