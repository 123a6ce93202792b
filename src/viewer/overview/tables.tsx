import type { ComponentChildren } from 'preact';
import { href } from '../data/route.js';
import type { OverviewQuery } from '../generated/graphql.js';
import { duration, percent, shortTime, whole } from '../ui/format.js';
import { Note } from '../ui/parts.js';

const ROWS = 8;

function Table(props: { title: string; columns: string[]; rows: ComponentChildren[][]; empty: string }) {
  return (
    <section class="card table" aria-label={props.title}>
      <h2>{props.title}</h2>
      {props.rows.length === 0 ? (
        <Note>{props.empty}</Note>
      ) : (
        <table>
          <thead>
            <tr>
              {props.columns.map((column) => (
                <th key={column}>{column}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {props.rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((cell, column) => (
                  <td key={column}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

function meter(kind: string, share: number, label: string) {
  return (
    <span class={`meter ${kind}`} style={{ '--share': `${100 * share}%` }}>
      <span>{label}</span>
    </span>
  );
}

export function AgentTable({ groups }: { groups: OverviewQuery['byAgent'] }) {
  const rows = groups
    .slice(0, ROWS)
    .map(({ name, stats: { count, durationMs, successRate } }) => [
      name,
      whole(count),
      durationMs && duration(durationMs.p50),
      successRate !== null && meter('rate', successRate, percent(successRate)),
    ]);
  const columns = ['Agent', 'Starts', 'Median', 'Success'];
  return <Table title="Busiest agents" columns={columns} rows={rows} empty="No agent started." />;
}

export function ToolTable({ groups }: { groups: OverviewQuery['byTool'] }) {
  const timed = groups
    .flatMap(({ name, stats }) => (stats.durationMs ? { name, ...stats, ...stats.durationMs } : []))
    .sort((a, b) => b.p95 - a.p95);
  const rows = timed.slice(0, ROWS).map(({ name, count, failed, p50, p95 }) => [
    name,
    whole(count),
    <span key="failed" class={failed ? 'danger' : ''}>
      {whole(failed)}
    </span>,
    duration(p50),
    meter('TOOL', p95 / (timed[0]?.p95 || 1), duration(p95)),
  ]);
  const columns = ['Tool', 'Calls', 'Failed', 'Median', '95th percentile'];
  return <Table title="Slowest tools" columns={columns} rows={rows} empty="No tool call ended." />;
}

export function ErrorTable({ patterns }: { patterns: OverviewQuery['errorPatterns'] }) {
  const rows = patterns.map(({ pattern, count, lastSeenAt, agentNames, toolNames, events }) => {
    const [latest] = events.nodes;
    const link = latest?.runId
      ? href('runs', { run: latest.runId, span: latest.span?.id, event: latest.id })
      : href('tail', { event: latest?.id });
    return [
      <a key="pattern" class="pattern" href={link}>
        <code class="clip">{pattern || '(no message)'}</code>
        <small class="clip">{[...new Set([...toolNames, ...agentNames])].join(', ')}</small>
      </a>,
      whole(count),
      shortTime(lastSeenAt),
    ];
  });
  const columns = ['Message', 'Count', 'Last seen'];
  return <Table title="Error patterns" columns={columns} rows={rows} empty="Nothing failed." />;
}
