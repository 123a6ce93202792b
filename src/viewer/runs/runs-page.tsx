import { useMemo, useRef } from 'preact/hooks';
import { hrefWith, openRun, route, setParams } from '../data/route.js';
import { useQuery } from '../data/use-query.js';
import { useWatch } from '../data/watch.js';
import { AgentsDocument, type RunRowFragment } from '../generated/graphql.js';
import { capitalized, duration, plural, runName, shortTime } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Note, ParamInput, ParamSelect, Problem } from '../ui/parts.js';
import { WindowedList } from '../ui/windowed-list.js';
import { findRuns } from './run-source.js';
import { RunView } from './run-view.js';
import { Welcome } from './welcome.js';

const STATUSES = [
  ['', 'Any status'],
  ...['RUNNING', 'SUCCEEDED', 'FAILED', 'CANCELLED', 'PAUSED', 'ABANDONED'].map(
    (status) => [status, capitalized(status)] as const,
  ),
  ['ERRORS', 'With errors'],
] as const;

function RunRow({ run }: { run: RunRowFragment }) {
  return (
    <>
      <Icon name={run.status} label={capitalized(run.status)} />
      <span class="title clip">{runName(run)}</span>
      <span class="figure">{run.durationMs !== null && duration(run.durationMs)}</span>
      <span class="by">
        {run.parentRun && <Icon name="delegate" label="Delegate" />}
        <span class="clip">{run.agentNames.join(', ') || plural(run.eventCount, 'event')}</span>
        {run.errorCount > 0 && <span class="danger">{plural(run.errorCount, 'error')}</span>}
      </span>
      <time class="figure">{shortTime(run.startedAt)}</time>
    </>
  );
}

function AgentSelect({ revision }: { revision: number }) {
  const { data } = useQuery(AgentsDocument, {}, revision);
  const names = new Set([...(data?.agents.map(({ name }) => name) ?? []), route.params.agent ?? '']);
  const options = [...names].filter(Boolean).map((name) => [name, name] as const);
  return <ParamSelect param="agent" label="Agent" options={[['', 'Any agent'], ...options]} />;
}

/** Moves the focus into the selected run once that has loaded, unless the user has moved on by then. */
function enterRun(from = document.activeElement, id = route.params.run): void {
  if (!id || route.params.run !== id || document.activeElement !== from) return;
  const list = document.querySelector<HTMLElement>(`.run[data-run="${CSS.escape(id)}"] .list`);
  if (list) list.focus();
  else setTimeout(() => enterRun(from, id), 50);
}

export function RunsPage() {
  const { q = '', agent = '', status = '', run: selected } = route.params;
  const text = q.trim();
  const restarts = useRef(0);
  const [source, watch] = useWatch(
    (watch) => findRuns(watch, { text, agentName: agent, status }),
    [text, agent, status, restarts.current],
  );
  const runs = useMemo(() => source.runs(), [source, source.ready, source.hasMore, watch.version]);
  if (source.overgrown) restarts.current++;
  const none = runs.length === 0 && !source.hasMore;
  if (none && !text && !agent && !status && !selected) return <Welcome />;
  return (
    <main class="panes">
      <section class="runs">
        <search class="filters">
          <ParamInput param="q" label="Search events, or paste a run id" shortcut="/" />
          <ParamSelect param="status" label="Status" options={[...STATUSES]} />
          <AgentSelect revision={new Set(runs.flatMap((run) => run.agentNames)).size} />
        </search>
        <Problem error={watch.error} />
        {runs.length === 0 && !watch.error && <Note>{none ? 'No runs match.' : 'Looking…'}</Note>}
        <WindowedList
          key={`${text}\n${agent}\n${status}`}
          label="Runs"
          class="run-list"
          items={runs}
          rowHeight={56}
          selected={selected}
          onSelect={({ id }, by) =>
            by === 'key' ? setParams(openRun(id)) : location.assign(hrefWith(openRun(id)))
          }
          onKey={(key) => key === 'Enter' && enterRun()}
          onNearEnd={() => source.loadMore()}
        >
          {(run) => <RunRow run={run} />}
        </WindowedList>
      </section>
      {selected ? (
        <RunView key={selected} id={selected} />
      ) : (
        <section class="unchosen">
          <p>Choose a run to see what happened in it.</p>
          <p class="keys">
            <span>
              <kbd>↑</kbd> <kbd>↓</kbd> move
            </span>
            <span>
              <kbd>/</kbd> search
            </span>
            <span>
              <kbd>1</kbd> <kbd>2</kbd> <kbd>3</kbd> pages
            </span>
          </p>
        </section>
      )}
    </main>
  );
}
