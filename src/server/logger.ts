import { type Logger, pino } from 'pino';

export type { Logger };

/** JSON lines on standard error, which leaves standard output to the URL. */
export function createLogger(level: string): Logger {
  return pino({ level, base: null, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
}

/** An error's kind and origin, without its message: that may quote an event, and events stay out of the log. */
export function withoutMessage(error: unknown): object {
  if (!(error instanceof Error)) return { type: typeof error };
  const stack = error.stack ?? '';
  const frames = stack.slice(stack.indexOf(error.message) + error.message.length).split('\n');
  return {
    type: error.name,
    code: (error as NodeJS.ErrnoException).code,
    at: frames.filter((line) => line.startsWith('    at ')).map((line) => line.slice(7)),
  };
}
