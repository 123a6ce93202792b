import type { Turn } from '../../client/index.js';
import { hrefWith, openRun } from '../data/route.js';
import { ScoreButton } from '../runs/run-actions.js';
import { Approvals, StopButton } from '../runs/run-control.js';
import { LongText } from '../text/long-text.js';
import { Scores } from '../ui/chips.js';
import { ErrorText } from '../ui/error-text.js';
import { capitalized, duration, shortTime, whole } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Cost, StatusBadge } from '../ui/parts.js';

const SHOWN_TOOLS = 12;

/** One run of a thread: what the user asked, the tools that it called, and its answer. */
export function TurnView({ turn }: { turn: Turn }) {
  const { id, request, answer, status, tools, toolCount } = turn;
  const shown = tools.slice(0, SHOWN_TOOLS);
  return (
    <article class="turn">
      <time>{shortTime(turn.startedAt)}</time>
      {request && (
        <div class="request">
          <LongText text={request} as="prose" first={1200} />
        </div>
      )}
      <div class="chips">
        {shown.map((tool) => (
          <a key={tool.id} class="chip" href={hrefWith({ ...openRun(id), span: tool.id })} title={tool.name}>
            <Icon name={tool.status} label={capitalized(tool.status)} />
            <code class="clip">{tool.name}</code>
          </a>
        ))}
        {toolCount > shown.length && (
          <a class="chip" href={hrefWith(openRun(id))}>
            {whole(toolCount - shown.length)} more
          </a>
        )}
      </div>
      {answer && (
        <div class="answer">
          <LongText text={answer} as="prose" streaming={status === 'RUNNING'} />
        </div>
      )}
      {turn.error && <ErrorText error={turn.error} />}
      <Approvals run={turn} />
      <footer>
        {status !== 'SUCCEEDED' && <StatusBadge status={status} />}
        <a href={hrefWith(openRun(id))}>Open waterfall</a>
        {turn.durationMs !== null && <span>{duration(turn.durationMs)}</span>}
        <Cost of={turn.totalUsage} />
        <StopButton run={turn} />
        <ScoreButton run={turn} />
        <Scores scores={turn.scores} />
      </footer>
    </article>
  );
}
