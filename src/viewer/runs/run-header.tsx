import type { LiveRun } from '../../client/index.js';
import { href, hrefWith, openRun } from '../data/route.js';
import { CopyButton } from '../text/copy-button.js';
import { Labels, Scores } from '../ui/chips.js';
import { ErrorText } from '../ui/error-text.js';
import { cut, duration, runName, shortId, shortTime, whole } from '../ui/format.js';
import { Cost, Facts, StatusBadge } from '../ui/parts.js';
import { EraseButton, ScoreButton } from './run-actions.js';
import { Approvals, StopButton } from './run-control.js';
import { RunGaps } from './run-gaps.js';
import type { RunNotes } from './run-notes.js';

export function RunHeader({ run, notes }: { run: LiveRun; notes: RunNotes['run'] | undefined }) {
  const usage = run.totalUsage;
  const errors = Math.max(notes?.totalErrorCount ?? 0, run.errorCount);
  const inDelegates = errors - run.errorCount;
  const stop = notes?.stops.nodes[0]?.payload;
  const stopReason = stop && 'reason' in stop && stop.reason;
  return (
    <header class="run-head">
      <div class="heading">
        <h1 class="clip" title={run.title ?? undefined}>
          {runName(run)}
        </h1>
        <StatusBadge status={run.status} />
        <div class="actions">
          <StopButton run={run} />
          <button type="button" class="small" onClick={() => location.assign(href('diff', { a: run.id }))}>
            Diff
          </button>
          <ScoreButton run={run} />
          <EraseButton run={run} />
        </div>
      </div>
      <Facts
        class="figures"
        of={{
          Started: shortTime(run.startedAt),
          Duration: run.durationMs !== null && duration(run.durationMs),
          'Total tokens': usage.totalTokens !== null && whole(usage.totalTokens),
          'Total cost': usage.cost !== null && <Cost of={usage} unpriced={run.totalUnpriced} />,
          Errors: errors > 0 && (
            <span class="danger">
              {whole(errors)}{' '}
              {inDelegates > 0 && (
                <small>({run.errorCount > 0 && `${whole(inDelegates)} `}in delegates)</small>
              )}
            </span>
          ),
          'Delegated by': notes?.parentRun && (
            <a href={hrefWith({ ...openRun(notes.parentRun.id), view: null, span: notes.parentSpan?.id })}>
              {runName(notes.parentRun)}
            </a>
          ),
          Follows: notes?.previousRun && (
            <a href={hrefWith({ ...openRun(notes.previousRun.id), view: null, span: null })}>
              {runName(notes.previousRun)}
            </a>
          ),
          Thread: run.threadId && (
            <a href={href('threads', { thread: run.threadId })}>{shortId(run.threadId)}</a>
          ),
          'Run id': (
            <span class="id" title={run.id}>
              <code class="clip">{shortId(run.id)}</code>
              <CopyButton value={run.id} label="id" />
            </span>
          ),
        }}
      />
      <div class="chips">
        <Scores scores={run.scores} />
        <Labels labels={run.labels} page="runs" />
      </div>
      {stopReason && <p class="notice stop-reason">Reason for the stop: {cut(stopReason, 300)}</p>}
      {run.error && <ErrorText error={run.error} />}
      {notes && <RunGaps unpriced={run.totalUnpriced} libraries={notes.unreadLibraries} />}
      <Approvals run={run} />
    </header>
  );
}
