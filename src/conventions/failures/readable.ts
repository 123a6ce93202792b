import { isObject } from '../../core/json.js';
import { dig, nameOf, parsed, type Value } from '../values.js';

/** Only this much of a message is read, which bounds the time that any message can take. */
const READ_LENGTH = 4000;
const DEPTH = 4;

const PYTHON_STACK = 'Traceback (most recent call last):';
/** A frame of a JavaScript, Java or .NET stack, or the head of Go's. */
const FRAME = /\n[ \t]{1,16}at \S|\ngoroutine \d/;

/** A Python traceback says what went wrong after its last frame, in the first line that is not indented. */
function afterPythonStack(message: string): string {
  const tail = message.slice(-READ_LENGTH);
  const lines = tail.slice(tail.lastIndexOf('\n  File "') + 1).split('\n');
  const said = lines.findIndex((line, at) => at > 0 && /^\S/.test(line));
  return lines.slice(said).join('\n');
}

function withoutStack(message: string): string {
  const head = message.slice(0, READ_LENGTH);
  const python = head.indexOf(PYTHON_STACK);
  if (python >= 0) return python === 0 ? afterPythonStack(message) : head.slice(0, python);
  const frame = head.search(FRAME);
  if (frame < 0) return head;
  // LangChain sends a message and then its stack, whose first line repeats the message after the error's class.
  const text = head.slice(0, frame);
  const blank = text.indexOf('\n\n');
  return blank > 0 && text.endsWith(text.slice(0, blank)) ? text.slice(blank + 2) : text;
}

/** `ValueError('bad size')`, as Python's `repr` writes it, becomes `ValueError: bad size`. */
function withoutCall(text: string): string {
  const call = /^([A-Z][\w.]{0,100})\((['"])(.*)\2,?\)$/s.exec(text);
  return call ? `${call[1]}: ${call[3]?.replace(/\\(['"\\])/g, '$1')}` : text;
}

const MESSAGE_KEYS = ['message', 'Message', 'msg', 'errorMessage', 'error_description', 'detail', 'reason'];

/** What an object says went wrong: its status and class, and then its innermost message. */
function told(value: Value, depth: number): string | undefined {
  if (typeof value === 'string') return value ? readable(value, depth + 1) : undefined;
  if (Array.isArray(value)) return told(value[0], depth);
  if (!isObject(value)) return undefined;
  const inner = value.error ?? value.errors;
  const said = MESSAGE_KEYS.map((key) => value[key]).find(Boolean);
  // An MCP result has its message as content.
  const content = dig(value.content, 0, 'text');
  const [first, second] = typeof inner === 'object' ? [inner, said] : [said, inner];
  const message = told(first, depth) ?? told(second, depth) ?? told(content, depth) ?? '';
  const kinds = [
    value.status ?? value.statusCode ?? value.status_code,
    value.code ?? value.type ?? value.name,
  ];
  const heads = kinds.map(nameOf).filter((kind) => kind && kind !== 'error' && !message.includes(kind));
  return [...heads, message].filter(Boolean).join(': ') || undefined;
}

/** The message in an object that does not parse, because it was cut short or printed for people. */
const LOOSE_MESSAGE = /\bmessage["']?: ?(["'])((?:(?!\1)[^\\]|\\.)+)/;

/** A failure's message without its stack, and with any JSON or Python dict in it replaced by what that says. */
export function readable(message: string, depth = 0): string {
  const text = withoutCall(withoutStack(message.trim()).trim());
  const start = text.search(/(?:\[\s{0,20})?\{\s{0,20}(?:["']|\w{1,40}: )/);
  if (start < 0 || depth > DEPTH) return text;
  const end = text.lastIndexOf(text[start] === '[' ? ']' : '}') + 1;
  const object = parsed(text.slice(start, end));
  if (typeof object !== 'string')
    return text.slice(0, start) + (told(object, depth) ?? text.slice(start, end)) + text.slice(end);
  const loose = LOOSE_MESSAGE.exec(text.slice(start))?.[2];
  return loose ? text.slice(0, start) + loose : text;
}
