import { sleep, useWatch, type Watch } from '../data/watch.js';

const AT_ONCE = 4;
/** A row that passes by faster than this could not be read anyway. */
const SETTLE_MS = 40;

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

/** A line of text from an event's body. Only a row that is still on screen when its turn comes fetches it. */
export function LazyText({ id, read }: { id: string; read(watch: Watch, id: string): Promise<string> }) {
  const [line] = useWatch(
    (watch) => {
      const line = { text: '' };
      void watch.run(async () => {
        await sleep(SETTLE_MS);
        await inTurn(async () => {
          line.text = await read(watch, id);
        });
      });
      return line;
    },
    [id],
  );
  return <span class="summary clip">{line.text}</span>;
}
