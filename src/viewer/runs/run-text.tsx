import { LongText } from '../inspector/panel.js';
import { useOutcome } from '../inspector/use-outcome.js';
import { Problem } from '../ui/parts.js';
import type { Span } from './span-tree.js';

/** What the run's top span has said so far, below the waterfall. */
export function RunText({ span }: { span: Span }) {
  const { outcome, error } = useOutcome(span);
  if (!outcome?.text) return <Problem error={error} />;
  return (
    <section class="run-text" aria-label="Text">
      <h3>Text</h3>
      <div>
        <div>
          <LongText text={outcome.text} class="prose" streaming={span.status === 'RUNNING'} />
        </div>
      </div>
    </section>
  );
}
