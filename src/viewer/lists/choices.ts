import { useWatch } from '../data/watch.js';
import { FilterChoicesDocument, NewChoicesDocument } from '../generated/graphql.js';

function add(choices: Set<string>, names: readonly string[]): void {
  for (const name of names) choices.add(name);
}

/** The names that runs can be filtered by, each list in order. The store is scanned once, and runs add to them as they change. */
export function useChoices() {
  const [choices] = useWatch((watch) => {
    const [agents, labelKeys, scores] = [new Set<string>(), new Set<string>(), new Set<string>()];
    watch.run(async () => {
      const stored = await watch.query(FilterChoicesDocument, {});
      for (const { name } of stored.agents) agents.add(name);
      add(labelKeys, stored.labelKeys);
      add(scores, stored.scoreNames);
      watch.subscribe(NewChoicesDocument, { after: stored.headCursor }, ({ runUpdated: run }) => {
        add(agents, run.agentNames);
        add(labelKeys, Object.keys(run.labels));
        for (const { name } of run.scores) scores.add(name);
      });
    });
    return { agents, labelKeys, scores };
  }, []);
  return {
    agents: [...choices.agents].sort(),
    labelKeys: [...choices.labelKeys].sort(),
    scores: [...choices.scores].sort(),
  };
}
