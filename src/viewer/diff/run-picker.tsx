import { href, hrefWith, route } from '../data/route.js';
import { useAnswer } from '../data/use-answer.js';
import type { Watch } from '../data/watch.js';
import {
  ActivityDocument,
  DiffCandidatesDocument,
  DiffedRunDocument,
  type RunFilter,
  type RunRowFragment,
} from '../generated/graphql.js';
import { Row } from '../lists/result-list.js';
import { runName, shortId } from '../ui/format.js';
import { ParamInput } from '../ui/inputs.js';
import { Loading, Note, Problem } from '../ui/parts.js';

/** Runs with the same request come first, since those are the ones that are worth a diff. */
async function candidatesFor(watch: Watch, id: string, search: string | undefined) {
  const { run } = await watch.query(DiffedRunDocument, { id });
  if (!run) return null;
  const find = async (filter: RunFilter) =>
    (await watch.query(DiffCandidatesDocument, { filter })).runs.nodes.filter((each) => each.id !== id);
  if (search) return { run, groups: [{ title: 'Matches', runs: await find({ search }) }] };
  const isRoot = !run.parentRun;
  // A title may be cut, and has its line breaks as spaces. Its first words are as the request has them.
  const words = run.title?.replace(/…$/, '').split(' ').slice(0, 6).join(' ');
  const [alike, newest] = await Promise.all([words ? find({ isRoot, text: words }) : [], find({ isRoot })]);
  const hasSameRequest = ({ title }: RunRowFragment) => title !== null && title === run.title;
  const same = new Map([...alike, ...newest].filter(hasSameRequest).map((each) => [each.id, each]));
  const groups = [
    { title: 'With the same request', runs: [...same.values()] },
    { title: 'Newest', runs: newest.filter((each) => !same.has(each.id)) },
  ];
  return { run, groups };
}

/** What tells a candidate from the chosen run, such as another release. */
function distinctions(candidate: RunRowFragment, chosen: RunRowFragment): string {
  const labels = Object.entries(candidate.labels).filter(([key, value]) => chosen.labels[key] !== value);
  return [...labels.map(([key, value]) => `${key}=${value}`), shortId(candidate.id)].join('  ·  ');
}

/** The earlier run is A, so that a diff reads from old to new. */
function sidesOf(one: RunRowFragment, other: RunRowFragment) {
  return one.startedAt <= other.startedAt ? { a: one.id, b: other.id } : { a: other.id, b: one.id };
}

export function RunPicker({ chosen }: { chosen: string }) {
  const { search } = route.params;
  const { data, error } = useAnswer((watch) => candidatesFor(watch, chosen, search), [search], {
    restMs: 5000,
    follow: (watch, refresh) => watch.subscribe(ActivityDocument, {}, refresh),
  });
  if (data === null) return <Note>This server has no run “{chosen}”.</Note>;
  const groups = data?.groups.filter(({ runs }) => runs.length > 0);
  return (
    <section class="picker">
      <h1>Diff {data && <a href={href('runs', { run: chosen })}>{runName(data.run)}</a>} with…</h1>
      <ParamInput param="search" label="Search runs" shortcut="/" />
      <Problem error={error} />
      {!groups && !error && <Loading />}
      {groups?.length === 0 && <Note>{search ? 'No other run matches.' : 'There is no other run yet.'}</Note>}
      {data &&
        groups?.map(({ title, runs }) => (
          <section key={title}>
            <h2>{title}</h2>
            <div class="card result-list">
              {runs.map((run) => (
                <a key={run.id} class="row" href={hrefWith({ ...sidesOf(data.run, run), search: null })}>
                  <Row
                    {...run}
                    title={runName(run)}
                    time={run.startedAt}
                    usage={run.totalUsage}
                    unpriced={run.totalUnpriced}
                    errors={run.totalErrorCount}
                  >
                    <span class="clip">{distinctions(run, data.run)}</span>
                  </Row>
                </a>
              ))}
            </div>
          </section>
        ))}
    </section>
  );
}
