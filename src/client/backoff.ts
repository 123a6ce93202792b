/** The wait after some failures in a row: from 0.1 s to 5 s, spread so that clients do not all return at once. */
export function retryDelay(failures: number): number {
  return Math.min(100 * 2 ** failures, 5000) * (0.5 + Math.random() / 2);
}

/** Ends early, without an error, when the signal aborts. */
export function sleep(
  milliseconds: number,
  signal: AbortSignal,
  { unref }: { unref?: boolean } = {},
): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', done);
      resolve();
    };
    const timer = setTimeout(done, signal.aborted ? 0 : milliseconds);
    // Outside Node, a timer is a number.
    if (unref) (timer as { unref?(): void }).unref?.();
    signal.addEventListener('abort', done);
  });
}
