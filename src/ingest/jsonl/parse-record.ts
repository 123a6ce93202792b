import { EventailError } from '../../core/errors.js';
import type { Limits } from '../../core/limits.js';
import { containersIn, guardJson, parseGuarded } from '../../core/parse-json.js';
import { parseText } from '../../core/sliced-json.js';

/** A longer record is parsed in slices. */
const LONG = 256 * 1024;

type Parsed = { value: unknown; error?: undefined } | { error: string };

/** The value of one record's text, or what is wrong with it. */
export function* parseRecord(text: string, firstLine: number, limits: Limits): Generator<undefined, Parsed> {
  try {
    if (text.length > LONG) return { value: yield* parseText(text, limits) };
  } catch (error) {
    // Only the whole text tells on which line a mistake in the syntax lies.
    if (error instanceof EventailError && error.limit) return { error: error.message };
  }
  return parse(text, firstLine, limits);
}

/** The value of a line that is one object, and how many objects and arrays that has; undefined for any other line. */
export function parseLine(line: string, limits: Limits): { value: unknown; containers: number } | undefined {
  if (line.length > Math.min(LONG, limits.requestBytes) || !line.endsWith('}')) return undefined;
  try {
    const value: unknown = JSON.parse(line);
    const containers = containersIn(value, limits.jsonDepth);
    return containers <= limits.jsonContainers ? { value, containers } : undefined;
  } catch {
    return undefined;
  }
}

function parse(text: string, firstLine: number, limits: Limits): Parsed {
  try {
    return { value: parseGuarded(text, limits) };
  } catch (error) {
    if (error instanceof EventailError) return { error: error.message };
    const guarded = guardJson(text, limits);
    // The engine counts from the record's beginning, and people from the file's.
    const problem = (error as SyntaxError).message.replace(
      /(?: in JSON)? at position (\d+).*/s,
      (_, position) => {
        let line = firstLine;
        for (let at = 0; at < position; at++) if (guarded[at] === '\n') line++;
        return line > firstLine ? ` on line ${line}` : '';
      },
    );
    return { error: `This is not valid JSON: ${problem.replace(/(?:\.{3})? is not valid JSON$/, '')}.` };
  }
}
