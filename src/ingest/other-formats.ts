// biome-ignore-all lint/suspicious/noControlCharactersInRegex: binary files are known by their first bytes
import { quote } from '../core/errors.js';
import { isObject } from '../core/json.js';
import { OBSERVATION_TYPES } from './exports/langfuse.js';

// Files that people try to import and Eventail does not read. Each gets one message that says what it looks like.

type Fields = Record<string, unknown>;
type Shapes = [name: string, fits: (record: Fields) => boolean][];

const CONSOLE = "the text that OpenTelemetry's console exporter prints";
const KEYS_SHOWN = 6;

const hasAll = (record: Fields, ...keys: string[]) => keys.every((key) => key in record);
const hasAny = (record: Fields, ...keys: string[]) => keys.some((key) => key in record);

/** The first that fits a record without a type names it. */
const SHAPES: Shapes = [
  ['spans from Zipkin', (record) => hasAll(record, 'traceId', 'localEndpoint')],
  [
    "a trace in the OpenAI Agents SDK's own form",
    (record) => 'span_data' in record || record.object === 'trace',
  ],
  [
    "Langfuse's download of a session, without the content of its traces",
    (record) => hasAll(record, 'bookmarked', 'traces'),
  ],
  ['a part of a Langfuse export', (record) => hasAny(record, 'observations', 'htmlPath', 'bookmarked')],
  ['a part of a LangSmith export', (record) => 'run_type' in record],
  [
    'spans that lack their ids, times or attributes',
    (record) => hasAny(record, 'span_id', 'spanId', 'spanID', 'SpanId', 'context.span_id', 'spans'),
  ],
  ["Claude Code's list of earlier prompts", (record) => hasAll(record, 'display', 'pastedContents')],
  ["Codex's list of earlier prompts", (record) => hasAll(record, 'session_id', 'ts', 'text')],
  ['an export from ChatGPT', (record) => hasAll(record, 'mapping', 'current_node')],
  ['a Jupyter notebook', (record) => hasAll(record, 'cells', 'nbformat')],
  ["a model's response", (record) => hasAll(record, 'model') && hasAny(record, 'choices', 'output')],
  ['chat messages', (record) => 'role' in record || Array.isArray(record.messages)],
];

/** These have a `type`, so that they could pass for events. They are looked for only at the beginning of a file. */
const TYPED_SHAPES: Shapes = [
  [
    'what "claude -p" prints, and not its session file in ~/.claude/projects',
    (record) => /^(?:system|result)$/.test(String(record.type)) && hasAll(record, 'subtype', 'session_id'),
  ],
  [
    'what "codex exec" prints, and not its session file in ~/.codex/sessions',
    (record) => record.type === 'thread.started' && 'thread_id' in record,
  ],
  [
    "the Gemini CLI's list of earlier prompts",
    (record) => record.type === 'user' && hasAll(record, 'sessionId', 'messageId', 'message'),
  ],
  [
    'a session of the coding agent pi',
    (record) => record.type === 'session' && hasAll(record, 'id', 'cwd') && !('details' in record),
  ],
  [
    'a session of the GitHub Copilot CLI',
    (record) => record.type === 'session.start' && hasAll(record, 'data', 'parentId'),
  ],
  [
    "the download of Langfuse's log view, and not that of its trace",
    (record) =>
      OBSERVATION_TYPES.test(String(record.type)) &&
      hasAll(record, 'startTime', 'depth') &&
      !('traceId' in record),
  ],
  [
    "a model's response",
    (record) => record.type === 'message' && hasAll(record, 'model', 'stop_reason', 'usage'),
  ],
  [
    'a package.json',
    (record) =>
      /^(?:module|commonjs)$/.test(String(record.type)) &&
      hasAny(record, 'version', 'scripts', 'dependencies'),
  ],
  ['a JSON Schema', (record) => '$schema' in record || (record.type === 'object' && 'properties' in record)],
  ['GeoJSON', (record) => record.type === 'FeatureCollection'],
];

/** By how a file begins, read as Latin-1. */
const BEGINNINGS: [name: string, beginning: RegExp][] = [
  ['a file in gzip whose name does not end in .gz', /^\x1f\x8b/],
  ['a file in Zstandard whose name does not end in .zst', /^\x28\xb5\x2f\xfd/],
  ['a zip archive', /^PK\x03\x04/],
  ['a tar archive', /^.{257}ustar/s],
  ['a Parquet file whose name does not end in .parquet', /^PAR1/],
  ['a SQLite database', /^SQLite format 3/],
  ['a PDF document', /^%PDF-/],
  [CONSOLE, /^\s+traceId: '[\da-f]{32}',$|^Span #\d+$|^Activity\.TraceId: /m],
  ['HTML or XML', /^(?:\xef\xbb\xbf)?\s*</],
  ['a table in CSV whose name does not end in .csv', /^(?:\xef\xbb\xbf)?(?:"?[\w .-]+"?[,;\t]){2}/],
  // UTF-16 has its own message.
  ['binary data', /^(?!\xff\xfe|\xfe\xff).{0,500}[\0-\x08]/s],
];

export function refusalOf(name: string): string {
  return (
    `This looks like ${name}, which Eventail does not read. It reads events, OTLP JSON, AG-UI streams, the session ` +
    'files of Claude Code, Codex and the Gemini CLI, the exports of Langfuse, LangSmith and Phoenix, and JSON from Jaeger.'
  );
}

function nameIn(shapes: Shapes, record: Fields): string | undefined {
  return shapes.find(([, fits]) => fits(record))?.[0];
}

export function typeOf(record: Fields): unknown {
  return record.type ?? record.Type ?? record.TYPE;
}

function nameOf(record: unknown, depth: number): string | undefined {
  if (Array.isArray(record)) return depth < 3 ? nameOf(record[0], depth + 1) : undefined;
  if (!isObject(record) || typeOf(record) !== undefined) return undefined;
  // An API wraps its list.
  return nameIn(SHAPES, record) ?? nameOf([record.data ?? record.runs ?? record.trace], depth);
}

/** The message for a record that is of another program's format; undefined if it may be an event. */
export function otherFormatOf(record: unknown): string | undefined {
  const name = nameOf(record, 0);
  return name && refusalOf(name);
}

/** The same for the first record of a file. */
export function otherFormatOfFirst(record: unknown): string | undefined {
  const name = isObject(record) ? nameIn(TYPED_SHAPES, record) : undefined;
  return name && refusalOf(name);
}

/** The same for a file that is not JSON, by its first bytes. */
export function otherFormatOfBytes(head: Buffer): string | undefined {
  const text = head.toString('latin1');
  const name = BEGINNINGS.find(([, beginning]) => beginning.test(text))?.[0];
  return name && refusalOf(name);
}

function listed(names: string[]): string {
  return `${names.slice(0, KEYS_SHOWN).map(quote).join(', ')}${names.length > KEYS_SHOWN ? ' and more' : ''}`;
}

/** Describes a record of no known format. */
export function shapeOf(record: unknown): string {
  if (!isObject(record)) return `JSON that holds ${quote(record)}`;
  const keys = Object.keys(record);
  return keys.length === 0 ? 'an empty JSON object' : `JSON with the keys ${listed(keys)}`;
}

/** The message for a table of no known format, by its first whole row. */
export function refusalOfTable(row: unknown): string {
  if (!isObject(row)) return refusalOf('text that is no table with commas between its cells');
  return otherFormatOf(row) ?? refusalOf(`a table with the columns ${listed(Object.keys(row))}`);
}
