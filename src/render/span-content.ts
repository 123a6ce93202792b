import type { TraceRow } from '../trace/read-trace.js';
import { type Message, type Part, type Repeat, RepeatedTools } from '../trace/transcript.js';
import { paint } from './display.js';
import { printable } from './terminal.js';

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** A text, or any other value as JSON, after its label. Further lines begin with a bar, so that no text can pass for a label or a span. */
export function labelled(label: string, value: unknown): string[] {
  const [first = '', ...rest] = textOf(value).trimEnd().replaceAll('\t', '  ').split(/\r?\n/).map(printable);
  const further = rest.map((line) => `${paint('dim', '  |')} ${line}`.trimEnd());
  return [`${paint('cyan', `${printable(label)}:`)} ${first}`, ...further];
}

function partLines(mark: string, role: string, part: Part): string[] {
  switch (part.type) {
    case 'text':
      return labelled(`${mark} ${role}`, part.text);
    case 'reasoning':
      return labelled(`${mark} reasoning`, part.text);
    case 'tool_call':
      return labelled(`${mark} calls ${part.toolName ?? 'a tool'}`, part.arguments);
    case 'tool_result':
      return labelled(`${mark} result of ${part.toolName ?? 'a tool'}`, part.result);
    case 'media':
      return labelled(`${mark} ${role} attaches`, part.uri ?? part.mediaType ?? 'a file');
    case 'source':
      return labelled(`${mark} source`, [part.title, part.url].filter(Boolean).join('  '));
  }
}

/** `>` marks what went into a span, and `<` what came out. */
function marked(mark: '>' | '<', entries: (Message | Repeat)[] = []): string[] {
  return entries.flatMap((entry) => {
    if ('parts' in entry) return entry.parts.flatMap((part) => partLines(mark, entry.role, part));
    return paint(
      'dim',
      `${mark} ${entry.repeated} ${entry.repeated === 1 ? 'message' : 'messages'} shown above`,
    );
  });
}

function toolLines(tools: unknown): string[] {
  if (tools == null) return [];
  if (tools instanceof RepeatedTools) return [paint('dim', '> tools shown above')];
  return [tools].flat().flatMap((tool) => labelled('> tool', tool));
}

/** The lines that `trace --full` writes under a run or a span. */
export function contentLines(row: TraceRow): string[] {
  const { threadId, labels = {}, scores = [], omissions = [] } = row;
  const field = (label: string, value: unknown) => (value == null ? [] : labelled(label, value));
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return [
    ...field('thread', threadId),
    ...field('labels', pairs.join('  ') || null),
    ...scores.flatMap(({ name, value, comment }) => field(`score ${name}`, `${value}  ${comment ?? ''}`)),
    ...field('> settings', row.settings),
    ...toolLines(row.toolDefinitions),
    ...marked('>', row.input),
    ...field('> arguments', row.arguments),
    ...marked('<', row.output),
    ...field('< result', row.result),
    ...field('< finish reason', row.finishReason),
    ...omissions.flatMap((omission) => field('left out', omission)),
  ];
}
