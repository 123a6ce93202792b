import type { Span } from './span-tree.js';

/** The server calls a span abandoned after this much silence, so a longer one means that clocks disagree. */
const SILENCE_MS = 3_600_000;

export interface TimeScale {
  startMs: number;
  lengthMs: number;
}

/** From the first start to the last end, or to the present while something runs. `zoomed` narrows it to one span. */
export function timeScale(spans: Iterable<Span>, zoomed: Span | undefined, now: number): TimeScale {
  let [start, end, running] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, false];
  for (const { startMs, durationMs, status } of spans) {
    start = Math.min(start, startMs);
    end = Math.max(end, startMs + (durationMs ?? 0));
    running ||= status === 'RUNNING';
  }
  if (running && now > end && now - end < SILENCE_MS) end = now;
  if (zoomed) {
    start = zoomed.startMs;
    if (zoomed.durationMs !== null) end = start + zoomed.durationMs;
  }
  return { startMs: start, lengthMs: Math.max(end - start, 0.001) };
}

/** Up to four round offsets, from 0, that leave room for the last one's label. */
export function ticks(lengthMs: number): number[] {
  const unit = [3_600_000, 60_000].find((each) => lengthMs >= 4 * each) ?? 1;
  const least = lengthMs / unit / 4;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = ([1, 2, 5].find((each) => each * power >= least) ?? 10) * power * unit;
  return [0, step, 2 * step, 3 * step].filter((offset) => offset < lengthMs * 0.85);
}

/** A length of time as a percentage of the axis. */
export const share = (ms: number, { lengthMs }: TimeScale) => `${(100 * ms) / lengthMs}%`;
