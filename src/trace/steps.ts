// What a diff compares of a run: which of its rows are steps, and each one's content as named texts.
import { isObject } from '../core/json.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import { parseJson } from '../core/parse-json.js';
import { causesIn } from './failures.js';
import type { Mask } from './noise.js';
import { isRun, type TraceRow } from './read-trace.js';
import { type Message, type Part, type Repeat, RepeatedTools } from './transcript.js';

export interface Field {
  text: string;
  /** The text without its noise, by which it is compared. */
  masked: string;
  /** Whether it went into the step, and did not come out of it. */
  isInput: boolean;
}

export interface Step {
  row: TraceRow;
  /** How many steps lie around it. */
  depth: number;
  /** The run that it is in, which may be a delegate. */
  runId: string;
  /** By name, such as "system prompt" or "result". What went in comes first. */
  fields: Map<string, Field>;
}

function withSortedKeys(_: string, value: unknown): unknown {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

/** JSON that came as a string is read, so that its spacing and its order of keys do not count. */
function parsed(value: unknown): unknown {
  try {
    return typeof value === 'string' && /^\s*[[{]/.test(value) ? parseJson(value, DEFAULT_LIMITS) : value;
  } catch {
    return value;
  }
}

/** A value as text. JSON is on one line, unless it has more JSON inside it. */
function textOf(given: unknown, indent = 2): string {
  const value = parsed(given) ?? null;
  if (typeof value === 'string') return value;
  const isNested = Object.values(value ?? {}).some((each) => typeof each === 'object' && each !== null);
  return JSON.stringify(value, withSortedKeys, isNested ? indent : 0);
}

function partText(part: Part): string {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return part.text;
    case 'tool_call':
      return `${part.toolName ?? 'a tool'} ${textOf(part.arguments, 0)}`;
    case 'tool_result':
      return textOf(part.result);
    case 'media':
      return part.uri ?? part.mediaType ?? 'a file';
    case 'source':
      return [part.title, part.url].filter(Boolean).join('  ');
  }
}

const PART_NAMES = {
  reasoning: 'reasoning',
  tool_call: 'tool calls',
  tool_result: 'tool results',
  media: 'attachments',
  source: 'sources',
};

function nameOf(part: Part, role: string, isInput: boolean): string {
  if (part.type !== 'text') return isInput ? `${PART_NAMES[part.type]} in the prompt` : PART_NAMES[part.type];
  if (!isInput) return 'answer';
  return role === 'system' ? 'system prompt' : `${role} message`;
}

/** A step has only the messages that are new at it, so a difference shows once, and not again in each later prompt. */
function fieldsOf(row: TraceRow, mask: Mask, known: Map<unknown, Field>): Step['fields'] {
  const fields: Step['fields'] = new Map();
  const add = (name: string, value: unknown, isInput: boolean) => {
    if (value == null) return;
    // Each model call may be offered the same long list of tools.
    const text = known.get(value)?.text ?? textOf(value);
    const field = known.get(value) ?? { text, masked: mask(text), isInput };
    if (name === 'tools') known.set(value, field);
    fields.set(name, field);
  };
  const addMessages = (entries: (Message | Repeat)[] = [], isInput: boolean) => {
    const texts = new Map<string, string[]>();
    for (const entry of entries) {
      if (!('parts' in entry)) continue;
      for (const part of entry.parts) {
        const name = nameOf(part, entry.role, isInput);
        texts.set(name, [...(texts.get(name) ?? []), partText(part)]);
      }
    }
    for (const [name, parts] of texts) add(name, parts.join('\n'), isInput);
  };
  const { toolDefinitions: tools } = row;
  if (!isRun(row)) add(row.kind === 'model' ? 'model' : 'name', row.name, true);
  add('settings', row.settings, true);
  add('tools', tools instanceof RepeatedTools ? tools.tools : tools, true);
  addMessages(row.input, true);
  add('arguments', row.arguments, true);
  addMessages(row.output, false);
  add('result', row.result, false);
  add('finish reason', row.finishReason, false);
  add('status', row.status, false);
  add('error', row.error, false);
  return fields;
}

export const isCall = ({ kind }: TraceRow) => kind === 'model' || kind === 'tool';

/** Whether a row is a framework's own span, as opposed to an agent, a task, or a call of a model or a tool. */
export const isPlumbing = ({ kind }: TraceRow) =>
  kind === 'operation' || kind === 'turn' || kind === 'stream';

/**
 * The rows of two runs that are steps. A framework's own span is one if it has content, and either is the run's top
 * span or holds no other. It also is if one of its name has failed by itself, so that the failure has a partner.
 */
export function stepRowsOf(...traces: (readonly TraceRow[])[]): Set<TraceRow> {
  const all = traces.flat();
  // With nothing else to go by, every span is a step.
  if (!all.some(isCall)) return new Set(all);
  const failed = new Set(traces.flatMap((rows) => causesIn(rows).map(({ row }) => row.name)));
  return new Set(
    all.filter((row, index) => {
      if (!isPlumbing(row) || failed.has(row.name)) return true;
      const hasContent = (row.arguments ?? row.result ?? row.input?.[0] ?? row.output?.[0]) != null;
      const holdsOthers = (all[index + 1]?.depth ?? 0) > row.depth;
      return hasContent && (!holdsOthers || isRun(all[index - 1] as TraceRow));
    }),
  );
}

export async function stepsOf(
  rows: readonly TraceRow[],
  stepRows: ReadonlySet<TraceRow>,
  mask: Mask,
  pause: () => unknown,
): Promise<Step[]> {
  const steps: Step[] = [];
  const around: Step[] = [];
  const known = new Map<unknown, Field>();
  for (const row of rows) {
    while ((around.at(-1)?.row.depth ?? -1) >= row.depth) around.pop();
    if (!stepRows.has(row)) continue;
    await pause();
    const runId = isRun(row) ? row.id : (around.at(-1)?.runId as string);
    const step = { row, depth: around.length, runId, fields: fieldsOf(row, mask, known) };
    steps.push(step);
    around.push(step);
  }
  return steps;
}
