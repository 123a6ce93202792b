import { isObject, type JsonObject } from '../../core/json.js';
import { dig, listOf, opensLikeJson, parsed, type Value } from '../values.js';
import { type Message, type Part, type Role, userText } from './message.js';
import { readParts, typedPart } from './parts.js';
import { namedMessage, readMessage, roleOf, unwrapLangChain } from './read-message.js';
import { citedBy } from './sources.js';

/** Where to look for the messages in a request, a response or a framework's state. */
export interface Search {
  /** Who says a text that names no speaker. */
  role: Role;
  /** Keys that may lead to messages or to a bare text, the likeliest first. */
  keys: string[];
  /** Whether a text that names no speaker counts. It always does under the key `answer`. */
  bare: boolean;
}

const words = (text: string) => text.split(' ');

export const INPUT: Search = {
  role: 'user',
  keys: words(
    'messages contents prompt input question query user_input user_prompt new_message message task inputs request prompts content text kwargs args',
  ),
  bare: true,
};

export const OUTPUT: Search = {
  role: 'assistant',
  keys: words(
    'answer choices candidates generations replies message messages output update final_output response result outputs completion content text',
  ),
  bare: true,
};

/** The output of a step within a run. A bare text there is as likely a route or a document as an answer. */
export const INNER_OUTPUT: Search = { ...OUTPUT, bare: false };

const DEPTH = 8;

/** Older LangChain instrumentation sends objects as Python prints them: `content='Hi' additional_kwargs={}`. */
const PYTHON_OBJECT = /^(?:\[?[A-Z]\w{0,60}\(\w{1,40}=|\w{1,40}=['"[]|<[\w.]{1,200} object at )/;

function fromParts(parts: Part[], role: Role): Message[] {
  return parts.length > 0 ? [{ role, parts }] : [];
}

function fromText(text: string, search: Search): Message[] {
  if (!search.bare || opensLikeJson(text) || PYTHON_OBJECT.test(text)) return [];
  return fromParts(readMessage({ content: text }, search.role).parts, search.role);
}

/** OpenAI's Responses API lists calls, results and reasoning beside the messages, not in them. */
function speakerOf(part: Part, search: Search): Role {
  if (part.type === 'tool_result') return 'tool';
  return part.type === 'tool_call' || part.type === 'reasoning' ? 'assistant' : search.role;
}

function fromList(items: Value[], search: Search, depth: number): Message[] {
  // LangChain takes a message as a pair of its role and its text.
  const paired = items.length === 2 && typeof items[0] === 'string' && roleOf({ role: items[0] });
  if (paired) return [readMessage({ content: items[1] ?? null }, paired)];
  const messages: Message[] = [];
  let open: Message | undefined;
  for (const item of items) {
    const part = isObject(item) && !roleOf(item) ? typedPart(item) : undefined;
    if (part === undefined) {
      for (const message of find(item, search, depth + 1)) messages.push(message);
      open = undefined;
    } else if (part && (search.bare || (part.type !== 'text' && part.type !== 'source'))) {
      const role = speakerOf(part, search);
      if (open?.role !== role) {
        open = { role, parts: [] };
        messages.push(open);
      }
      for (const each of part.type === 'text' ? readParts(item) : [part]) open.parts.push(each);
    }
  }
  return messages;
}

function systemOf(request: JsonObject): Message[] {
  const config = request.config;
  const given =
    request.system ??
    request.instructions ??
    request.systemInstruction ??
    request.system_instruction ??
    dig(config, 'system_instruction') ??
    dig(config, 'systemInstruction');
  return fromParts(readParts(dig(given, 'parts') ?? dig(given, 'content') ?? given), 'system');
}

/** Gemini and Perplexity list an answer's sources beside its message. */
function withSources(messages: Message[], response: JsonObject): Message[] {
  const last = messages.at(-1);
  if (last?.role === 'assistant') for (const source of citedBy(response)) last.parts.push(source);
  return messages;
}

function fromObject(given: JsonObject, search: Search, depth: number): Message[] {
  const item = unwrapLangChain(given);
  const role = roleOf(item);
  if (role) return [readMessage(item, role)];
  if (typedPart(item) !== undefined) return fromList([item], search, depth);
  const named = namedMessage(item);
  if (named) return [named];
  const hasCalls = listOf(item.toolCalls ?? item.tool_calls).length > 0;
  if (item.parts || hasCalls) return [readMessage(item, search.role)];
  for (const key of search.keys) {
    // A function's first argument is its request; later ones are options. Further choices are alternatives.
    const isFirstOnly =
      (key === 'args' || key === 'choices' || key === 'candidates') && Array.isArray(item[key]);
    const inner = isFirstOnly ? listOf(item[key])[0] : item[key];
    if (inner == null) continue;
    const found = find(inner, key === 'answer' ? OUTPUT : search, depth + 1);
    if (found.length > 0)
      return search.role === 'user' ? [...systemOf(item), ...found] : withSources(found, item);
  }
  return [];
}

function find(value: Value, search: Search, depth: number): Message[] {
  if (depth > DEPTH) return [];
  if (typeof value === 'string') {
    const inner = opensLikeJson(value) ? parsed(value) : value;
    return typeof inner === 'string' ? fromText(inner, search) : find(inner, search, depth + 1);
  }
  if (Array.isArray(value)) return fromList(value, search, depth);
  return isObject(value) ? fromObject(value, search, depth) : [];
}

/** The messages in a text, a message, a list of them, or a provider's whole request or response. */
export function findMessages(value: Value, search: Search): Message[] {
  return find(typeof value === 'number' ? String(value) : value, search, 0).filter(
    ({ parts }) => parts.length > 0,
  );
}

/**
 * The user's latest text in a request; null if its messages have none, and undefined if it has no messages.
 * A prompt repeats the whole conversation, so a list is first read only from its last message of the user's.
 */
export function findUserText(value: Value): string | null | undefined {
  const last = listOf(value).findLastIndex((item) => isObject(item) && roleOf(item) === 'user');
  // A list of two may be a pair of a role and its text.
  const latest = last > 1 && userText(findMessages(listOf(value).slice(last), INPUT));
  if (latest) return latest;
  const messages = findMessages(value, INPUT);
  return messages.length > 0 ? userText(messages) : undefined;
}
