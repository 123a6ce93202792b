/** How long work that can wait may keep the event loop. An event takes about three turns from request to delivery. */
export const SLICE_MS = 2;

const waiting: (() => void)[] = [];
let sliceEnd = 0;

/** One waiter goes on per turn of the event loop, so any number of long tasks delay the rest by one slice. */
function nextTurn(): void {
  const resume = waiting.shift();
  sliceEnd = resume ? performance.now() + SLICE_MS : 0;
  if (!resume) return;
  resume();
  setImmediate(nextTurn);
}

/** Call between the steps of long work. Returns a promise to wait for if this turn's time is used up. */
export function pause(): Promise<void> | undefined {
  if (sliceEnd === 0) {
    sliceEnd = performance.now() + SLICE_MS;
    setImmediate(nextTurn);
  }
  return performance.now() < sliceEnd ? undefined : new Promise((resume) => waiting.push(resume));
}
