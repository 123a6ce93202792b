import { useWatch } from '../data/watch.js';
import { EventDetailsDocument } from '../generated/graphql.js';
import { summarize } from './summarize.js';

const AT_ONCE = 4;

let active = 0;
const waiting: (() => void)[] = [];

/** Lets a few requests run at a time, which leaves the browser connections for others. */
async function inTurn(work: () => Promise<void>): Promise<void> {
  if (active < AT_ONCE) active++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    await work();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else active--;
  }
}

/** An event's details in one line. Only a row that is still on screen when its turn comes fetches them. */
export function Summary({ id }: { id: string }) {
  const [summary] = useWatch(
    (watch) => {
      const summary = { text: '' };
      void watch.run(() =>
        inTurn(async () => {
          summary.text = summarize((await watch.query(EventDetailsDocument, { id })).event?.details);
        }),
      );
      return summary;
    },
    [id],
  );
  return <span class="summary clip">{summary.text}</span>;
}
