import { LiveAnswer } from '../data/live-answer.js';
import { route } from '../data/route.js';
import { useWatch } from '../data/watch.js';
import { ActivityDocument, OverviewDocument, type OverviewQuery } from '../generated/graphql.js';
import { compact, cost, percent, plural, whole } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { ParamSelect, Problem } from '../ui/parts.js';
import { AgentTable, ErrorTable, ToolTable } from './tables.js';

/** Values are in hours. */
const PERIODS: [string, string][] = [
  ['', 'All time'],
  ['1', 'Last hour'],
  ['24', 'Last 24 hours'],
  ['168', 'Last 7 days'],
];

const since = (hours: number) => (hours ? new Date(Date.now() - hours * 3_600_000).toJSON() : null);

function Tile({ label, value, note }: { label: string; value: string | false; note: string }) {
  return (
    <section class="card tile" aria-label={label}>
      <h2>{label}</h2>
      <strong>{value || '–'}</strong>
      <p>{note}</p>
    </section>
  );
}

function Tiles({ agents, tools, all: { usage, unpriced } }: OverviewQuery) {
  const rates = Object.entries({ 'Agent success': agents, 'Tool success': tools });
  const tokens = `${compact(usage.inputTokens ?? 0)} in, ${compact(usage.outputTokens ?? 0)} out`;
  const priced = unpriced
    ? `Leaves out ${plural(unpriced, 'span')} with no price`
    : "In the producer's currency";
  return (
    <div class="tiles">
      {rates.map(([label, { successRate, succeeded, failed }]) => (
        <Tile
          key={label}
          label={label}
          value={successRate !== null && percent(successRate)}
          note={`${whole(succeeded)} succeeded, ${whole(failed)} failed`}
        />
      ))}
      <Tile
        label="Tokens"
        value={usage.totalTokens !== null && compact(usage.totalTokens)}
        note={usage.totalTokens === null ? 'None reported' : tokens}
      />
      <Tile
        label="Cost"
        value={usage.cost !== null && cost(usage.cost)}
        note={usage.cost === null ? 'None reported' : priced}
      />
    </div>
  );
}

export function OverviewPage() {
  const hours = Number(route.params.hours);
  const [{ data }, watch] = useWatch(
    (watch) =>
      new LiveAnswer(watch, {
        restMs: 3000,
        ask: () => watch.query(OverviewDocument, { since: since(hours) }),
        follow: (after, refresh) => watch.subscribe(ActivityDocument, { after }, refresh),
      }),
    [hours],
  );
  return (
    <main class="overview">
      <div class="heading">
        <h1>Overview</h1>
        <ParamSelect param="hours" label="Period" options={PERIODS} />
        <GraphiQLLink document={OverviewDocument} variables={{ since: since(hours) }} />
      </div>
      <Problem error={watch.error} />
      {data && (
        <>
          <Tiles {...data} />
          <div class="pair">
            <AgentTable groups={data.byAgent} />
            <ToolTable groups={data.byTool} />
          </div>
          <ErrorTable patterns={data.errorPatterns} />
        </>
      )}
    </main>
  );
}
