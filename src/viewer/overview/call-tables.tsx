import { href } from '../data/route.js';
import { useAnswer } from '../data/use-answer.js';
import { ByNameDocument } from '../generated/graphql.js';
import { PATTERNS } from '../lists/failure-list.js';
import { plural, shortTime, whole } from '../ui/format.js';
import { Loading, Note, Problem } from '../ui/parts.js';
import { ABANDONED, COST, count, FAILED, MEDIAN, P95, TOKENS } from './measures.js';
import { Card, MeasureTable, tableState } from './table.js';
import type { Overview } from './use-overview.js';

const KINDS = {
  MODEL: { noun: 'Model', counted: count('Calls'), more: [TOKENS, COST] },
  TOOL: { noun: 'Tool', counted: count('Calls'), more: [] },
  AGENT: { noun: 'Agent', counted: count('Starts'), more: [] },
};

export function CallTable({ kind, selection, readAt }: Overview & { kind: keyof typeof KINDS }) {
  const { noun, counted, more } = KINDS[kind];
  const measures = [counted, FAILED, ABANDONED, MEDIAN, P95, ...more];
  const state = tableState(`${noun.toLowerCase()}s`, measures, counted);
  const { data, error } = useAnswer(
    async (watch) => {
      const filter = { ...selection.filter, kind: [kind] };
      const variables = { filter, orderBy: state.sortedBy.order ?? null, first: state.rows + 1 };
      const { spanStatsBy } = await watch.query(ByNameDocument, variables);
      const groups = spanStatsBy.map(({ name, stats }) => ({
        name: name ?? '',
        stats,
        among: { kind, name, ...selection.among },
      }));
      return { state, groups };
    },
    [state.sortedBy, state.rows],
    { revision: readAt },
  );
  const shown = data?.groups.slice(0, data.state.rows) ?? [];
  const total = (key: 'unpriced' | 'abandoned') => shown.reduce((sum, { stats }) => sum + stats[key], 0);
  const [unpriced, abandoned] = [kind === 'MODEL' ? total('unpriced') : 0, total('abandoned')];
  const notes = [
    abandoned > 0 && `Durations leave out the ${whole(abandoned)} abandoned.`,
    unpriced > 0 && `Cost leaves out ${plural(unpriced, 'call')} with no price.`,
  ];
  return (
    <Card title={`${noun}s`} note={notes.filter(Boolean).join(' ')}>
      <Problem error={error} />
      {!data && !error && <Loading />}
      {data && (
        <MeasureTable
          {...data}
          noun={noun}
          measures={measures.filter((measure) => measure !== ABANDONED || abandoned > 0)}
          empty={`No ${noun.toLowerCase()} was called.`}
        />
      )}
    </Card>
  );
}

export function ErrorTable({ errorPatterns, selection, runStats, abandonedAgents }: Overview) {
  const unended = runStats.abandoned > 0 || abandonedAgents.count > 0;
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
              const link = href('runs', { failure: pattern, ...selection.among });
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
