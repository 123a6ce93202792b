// What went wrong in a run, for a reader who wants the cause before the tree.
import { isRun, type TraceRow } from './read-trace.js';
import type { Message, Part, Repeat } from './transcript.js';

export const hasGoneWrong = ({ status }: TraceRow) => status === 'FAILED' || status === 'ABANDONED';

/** The same for failures that differ only in their numbers. */
export const failureKey = ({ kind, name, error }: TraceRow) =>
  `${kind} ${name} ${error?.slice(0, 200).replace(/\d+/g, '0')}`;

/** The first failure of each kind, and how many there are. A span that only passes on a failure inside it is left out. */
export function causesIn(rows: readonly TraceRow[]): { row: TraceRow; count: number }[] {
  const failed = rows.flatMap((row, position) => (hasGoneWrong(row) ? { row, position } : []));
  const causes = new Map<string, { row: TraceRow; count: number }>();
  for (const [index, { row, position }] of failed.entries()) {
    const next = failed[index + 1];
    const holdsNext =
      next && rows.slice(position + 1, next.position + 1).every(({ depth }) => depth > row.depth);
    if (isRun(row) || (holdsNext && row.kind !== 'tool')) continue;
    const cause = causes.get(failureKey(row)) ?? { row, count: 0 };
    cause.count++;
    causes.set(failureKey(row), cause);
  }
  return [...causes.values()];
}

const partsOf = (entries: (Message | Repeat)[] = []): Part[] =>
  entries.flatMap((entry) => ('parts' in entry ? entry.parts : []));

/** A call that a model asked for. `result` is what a later prompt says of it, if no span has said the same. */
export interface AskedCall {
  name: string | null;
  arguments: unknown;
  span?: TraceRow;
  result?: unknown;
}

/**
 * The tool calls in a run's model calls, each with its span. Some producers record no arguments with a tool's span,
 * and some no span for a tool that throws, so the prompts are then all that tells of it.
 */
export function askedCallsIn(rows: readonly TraceRow[]): AskedCall[] {
  const calls: AskedCall[] = [];
  for (const row of rows) {
    const waiting = (name: string | null) =>
      calls.find((call) => call.name === name && !call.span && !('result' in call));
    if (row.kind === 'tool') Object.assign(waiting(row.name) ?? {}, { span: row });
    if (row.kind !== 'model') continue;
    for (const part of partsOf(row.input))
      if (part.type === 'tool_result') Object.assign(waiting(part.toolName) ?? {}, { result: part.result });
    for (const part of partsOf(row.output))
      if (part.type === 'tool_call') calls.push({ name: part.toolName, arguments: part.arguments });
  }
  return calls;
}
