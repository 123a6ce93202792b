import { route } from '../data/route.js';
import { OverviewDocument } from '../generated/graphql.js';
import { PERIODS } from '../lists/criteria.js';
import { shortTime } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { ParamSelect } from '../ui/inputs.js';
import { Loading, Problem } from '../ui/parts.js';
import { CallTable, ErrorTable } from './call-tables.js';
import { Charts } from './charts.js';
import { LabelTables } from './label-tables.js';
import { runsSince } from './measures.js';
import { Tiles } from './tiles.js';
import { useOverview } from './use-overview.js';

export function OverviewPage() {
  const { data, error } = useOverview(route.params.hours);
  return (
    <main class="overview scrolls">
      <div class="heading">
        <h1>Overview</h1>
        <ParamSelect param="hours" label="Period" options={PERIODS} />
        {data && (
          <>
            <small>As of {shortTime(data.readAt)}</small>
            <GraphiQLLink
              document={OverviewDocument}
              variables={{ since: data.since, bucketSeconds: data.axis.seconds }}
            />
          </>
        )}
      </div>
      <Problem error={error} />
      {!data && !error && <Loading />}
      {data && (
        <>
          <Tiles stats={data.runStats} among={runsSince(data.since)} />
          {data.runStats.count > 0 && <Charts {...data} />}
          {data.labelKeys.length > 0 && <LabelTables {...data} />}
          <div class="pair">
            <CallTable kind="MODEL" groups={data.models} since={data.since} />
            <CallTable kind="TOOL" groups={data.tools} since={data.since} />
          </div>
          <div class="pair">
            <CallTable kind="AGENT" groups={data.agents} since={data.since} />
            <ErrorTable {...data} />
          </div>
          <p class="leaves-out">
            Every figure opens the runs or calls that it counts. Runs count by their start. Events without a
            run id count only for models, tools, agents and errors. A model's tokens and cost include
            responses whose request never came, which are not among its calls.
          </p>
        </>
      )}
    </main>
  );
}
