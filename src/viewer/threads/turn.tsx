import type { Turn } from '../../client/index.js';
import { hrefWith, openRun } from '../data/route.js';
import { ScoreButton } from '../runs/run-actions.js';
import { Approvals, StopButton } from '../runs/run-control.js';
import { Answer } from '../text/answer.js';
import { LongText } from '../text/long-text.js';
import { Scores } from '../ui/chips.js';
import { ErrorText } from '../ui/error-text.js';
import { capitalized, duration, plural, shortTime, whole } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Cost, StatusBadge } from '../ui/parts.js';

const SHOWN_TOOLS = 12;

/** The address of a run's waterfall, whichever view of a run was open last. */
export const waterfallOf = (runId: string, span?: string) =>
  hrefWith({ ...openRun(runId), view: null, span });

interface Props {
  turn: Turn;
  /** Its failures, with its delegates'. */
  errors: number;
  /** The turn itself or its delegate, if the search has found either. */
  matchingRun: string | undefined;
  /** Whether the user has been led to it. */
  isTarget: boolean;
}

/** One run of a thread: what the user asked, the tools that it called, and its answer. */
export function TurnView({ turn, errors, matchingRun, isTarget }: Props) {
  const { id, request, answer, status, tools, toolCount } = turn;
  const shown = tools.slice(0, SHOWN_TOOLS);
  return (
    <article class="turn" data-turn={id} aria-current={isTarget}>
      <time>{shortTime(turn.startedAt)}</time>
      {request && (
        <div class="request">
          <LongText text={request} first={1200} />
        </div>
      )}
      <div class="chips">
        {shown.map((tool) => (
          <a key={tool.id} class="chip" href={waterfallOf(id, tool.id)} title={tool.name}>
            <Icon name={tool.status} label={capitalized(tool.status)} />
            <code class="clip">{tool.name}</code>
          </a>
        ))}
        {toolCount > shown.length && (
          <a class="chip" href={waterfallOf(id)}>
            {whole(toolCount - shown.length)} more
          </a>
        )}
      </div>
      {answer && (
        <div class="answer">
          <Answer text={answer} streaming={status === 'RUNNING'} />
        </div>
      )}
      {turn.error && <ErrorText error={turn.error} />}
      <Approvals run={turn} />
      <footer>
        {status !== 'SUCCEEDED' && <StatusBadge status={status} />}
        {errors > 0 && (
          <a class="danger" href={waterfallOf(id)}>
            {plural(errors, 'error')}
          </a>
        )}
        <a href={waterfallOf(id)}>Open waterfall</a>
        {matchingRun && <a href={waterfallOf(matchingRun)}>Show matches</a>}
        {turn.durationMs !== null && <span>{duration(turn.durationMs)}</span>}
        <Cost of={turn.totalUsage} unpriced={turn.totalUnpriced} />
        <StopButton run={turn} />
        <ScoreButton run={turn} />
        <Scores scores={turn.scores} />
      </footer>
    </article>
  );
}
