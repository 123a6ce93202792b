import { href } from '../data/route.js';
import type { CallGroupFragment } from '../generated/graphql.js';
import { PATTERNS } from '../lists/failure-list.js';
import { plural, shortTime, whole } from '../ui/format.js';
import { Note } from '../ui/parts.js';
import { COST, count, MEDIAN, type Measure, outcome, P95, TOKENS } from './measures.js';
import { Card, MeasureTable } from './table.js';
import type { Overview } from './use-overview.js';

const KINDS = {
  MODEL: { noun: 'Model', counted: 'Calls', more: [TOKENS, COST] },
  TOOL: { noun: 'Tool', counted: 'Calls', more: [] },
  AGENT: { noun: 'Agent', counted: 'Starts', more: [] },
};

export function CallTable(props: {
  kind: keyof typeof KINDS;
  groups: CallGroupFragment[];
  since: string | null;
}) {
  const { kind, groups, since } = props;
  const { noun, counted, more } = KINDS[kind];
  const total = (key: 'unpriced' | 'abandoned') => groups.reduce((sum, { stats }) => sum + stats[key], 0);
  const [unpriced, abandoned] = [kind === 'MODEL' ? total('unpriced') : 0, total('abandoned')];
  const measures: Measure[] = [
    count(counted),
    outcome('failed'),
    ...(abandoned ? [outcome('abandoned')] : []),
    MEDIAN,
    P95,
    ...more,
  ];
  const notes = [
    abandoned > 0 && `Durations leave out the ${whole(abandoned)} abandoned.`,
    unpriced > 0 && `Cost leaves out ${plural(unpriced, 'call')} with no price.`,
  ];
  return (
    <Card title={`${noun}s`} note={notes.filter(Boolean).join(' ')}>
      <MeasureTable
        noun={noun}
        measures={measures}
        groups={groups.map(({ name, stats }) => ({ name: name ?? '', stats, among: { kind, name, since } }))}
        empty={`No ${noun.toLowerCase()} was called.`}
      />
    </Card>
  );
}

export function ErrorTable({ errorPatterns, since, runStats, agents }: Overview) {
  const unended = runStats.abandoned > 0 || agents.some(({ stats }) => stats.abandoned > 0);
  const notes = [
    errorPatterns.length === PATTERNS && `These are the ${PATTERNS} most frequent.`,
    unended && 'Leaves out abandoned work, which stopped without reporting an error.',
  ];
  return (
    <Card title="Errors" note={notes.filter(Boolean).join(' ')}>
      {errorPatterns.length === 0 ? (
        <Note>No error was reported.</Note>
      ) : (
        <table>
          <thead>
            <tr>
              <th>Message</th>
              <th>Count</th>
              <th>Last seen</th>
            </tr>
          </thead>
          <tbody>
            {errorPatterns.map(({ pattern, count, lastSeenAt, agentNames, toolNames }) => {
              const link = href('runs', { failure: pattern, since });
              return (
                <tr key={pattern}>
                  <td>
                    <a class="pattern" href={link} title={pattern}>
                      <code class="clip">{pattern}</code>
                      <small class="clip">{[...new Set([...toolNames, ...agentNames])].join(', ')}</small>
                    </a>
                  </td>
                  <td>
                    <a href={link} data-measure="count">
                      {whole(count)}
                    </a>
                  </td>
                  <td>{shortTime(lastSeenAt)}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
    </Card>
  );
}
