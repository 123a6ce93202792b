import { useRef } from 'preact/hooks';
import type { LiveRun } from '../../client/index.js';
import { Answer, MarkdownSwitch } from '../text/answer.js';
import { CopyButton } from '../text/copy-button.js';

/** The last thing that the run has said, below the waterfall. An answer that was seen streaming stays at its end. */
export function RunText({ run: { answer, status } }: { run: LiveRun }) {
  const streamed = useRef(false);
  streamed.current ||= status === 'RUNNING';
  if (!answer) return null;
  return (
    <section class="run-text" aria-label="Answer">
      <h3>
        Answer
        <CopyButton value={answer} label="answer" />
        <MarkdownSwitch />
      </h3>
      <div class={streamed.current ? 'from-end' : ''}>
        <div>
          <Answer text={answer} streaming={status === 'RUNNING'} />
        </div>
      </div>
    </section>
  );
}
