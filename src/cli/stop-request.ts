const PARENT_CHECK_MS = 100;
const parent = process.ppid;

/** This program as a command of a script, as in `PORT=1 eventail serve` or `tsc && node dist/cli/main.js serve`. */
const OWN_COMMAND = /(?:^|&&|;)\s*(?:\w+=\S*\s+)*(?:\S*\beventail|node\s.*\bcli\/main\.js)["']?(?:\s|$)/;
const BACKGROUND = /(?<![&>])&(?![&>])/;

/** Whether this process is what `npx` or `npm run` is waiting for, through a shell. */
function runsUnderNpm(): boolean {
  const script = process.env.npm_lifecycle_script ?? '';
  return OWN_COMMAND.test(script) && !BACKGROUND.test(script);
}

/**
 * Calls `stop` once, when the process is asked to end. Further signals are ignored, since one Ctrl-C
 * can arrive twice: from the terminal, and passed on by npm.
 */
export function onStopRequest(stop: () => unknown): void {
  let requested = false;
  const request = () => {
    if (requested) return;
    requested = true;
    stop();
  };
  process.on('SIGINT', request).on('SIGTERM', request);
  // npm passes a signal only to its shell. Debian's dies without passing it on, which leaves us a new parent.
  if (runsUnderNpm()) setInterval(() => process.ppid !== parent && request(), PARENT_CHECK_MS).unref();
}
