import { route } from '../data/route.js';
import { OverviewDocument } from '../generated/graphql.js';
import { shortTime } from '../ui/format.js';
import { GraphiQLLink } from '../ui/graphiql-link.js';
import { Loading, Problem } from '../ui/parts.js';
import { CallTable, ErrorTable } from './call-tables.js';
import { Charts } from './charts.js';
import { LabelTables } from './label-tables.js';
import { runsOf, selectingParams } from './selection.js';
import { SelectionControls } from './selection-controls.js';
import { Tiles } from './tiles.js';
import { type Overview, useOverview } from './use-overview.js';

function Figures(overview: Overview) {
  return (
    <>
      <Tiles stats={overview.runStats} among={runsOf(overview.selection)} />
      {overview.runStats.count > 0 && <Charts {...overview} />}
      {overview.labelKeys.length > 0 && <LabelTables {...overview} />}
      <div class="pair">
        <CallTable kind="MODEL" {...overview} />
        <CallTable kind="TOOL" {...overview} />
      </div>
      <div class="pair">
        <CallTable kind="AGENT" {...overview} />
        <ErrorTable {...overview} />
      </div>
      <p class="leaves-out">
        Every figure opens the runs or calls that it counts. Runs count by their start. Events without a run
        id count only for models, tools, agents and errors. A model's tokens and cost include responses whose
        request never came, which are not among its calls.
      </p>
    </>
  );
}

export function OverviewPage() {
  const params = Object.fromEntries(selectingParams(route.params));
  const { data: latest, error } = useOverview(params);
  // The figures of another period or label must not stand under this one's name while it loads.
  const data = JSON.stringify(latest?.params) === JSON.stringify(params) ? latest : undefined;
  return (
    <main class="overview scrolls">
      <div class="heading">
        <h1>Overview</h1>
        {data && (
          <>
            <small>As of {shortTime(data.readAt)}</small>
            <GraphiQLLink document={OverviewDocument} variables={data.variables} />
          </>
        )}
      </div>
      <SelectionControls keys={latest?.labelKeys ?? []} />
      <Problem error={error} />
      {data ? <Figures {...data} /> : !error && <Loading />}
    </main>
  );
}
