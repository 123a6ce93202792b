import { route } from '../data/route.js';
import { CallList } from '../lists/call-list.js';
import { questionOf } from '../lists/criteria.js';
import { FailureList } from '../lists/failure-list.js';
import { Filters } from '../lists/filters.js';
import { RunList } from '../lists/run-list.js';
import { Unchosen } from '../ui/parts.js';
import { RunView } from './run-view.js';

const LISTS = { runs: RunList, calls: CallList, failures: FailureList };

export function RunsPage() {
  const { run, kind, failure } = route.params;
  const of = kind ? 'calls' : failure ? 'failures' : 'runs';
  const List = LISTS[of];
  return (
    <main class="panes">
      <section class="runs">
        <Filters of={of} />
        <List key={questionOf(route.params)} />
      </section>
      {run ? <RunView key={run} id={run} /> : <Unchosen>Choose a run to see what happened in it.</Unchosen>}
    </main>
  );
}
