import { marked } from '../search/marked.js';
import { LongText } from '../text/long-text.js';
import { Fold } from './fold.js';
import { errorLine } from './format.js';

/** An error by the line that says most. A longer one unfolds. */
export function ErrorText({ error }: { error: string }) {
  const line = errorLine(error);
  if (line === error.trim()) return <p class="problem">{marked(line)}</p>;
  return (
    <div class="problem">
      <Fold title={line}>
        <LongText text={error} as="code" />
      </Fold>
    </div>
  );
}
