import { isObject, type JsonObject, type JsonValue, objectsIn } from '../../core/json.js';
import { DEFAULT_LIMITS } from '../../core/limits.js';
import { parseJson } from '../../core/parse-json.js';
import { field } from '../otlp/values.js';

/** Leaves room for the levels of an event around the value. */
const LIMITS = { ...DEFAULT_LIMITS, jsonDepth: DEFAULT_LIMITS.jsonDepth - 32 };

/** A field in camel or snake case, or null. */
export function read(object: JsonValue | undefined, name: string): JsonValue {
  return isObject(object) ? ((field(object, name) ?? null) as JsonValue) : null;
}

/** Arguments and results travel as text. An object or array in it is parsed, and anything else stays as it is. */
export function parsed(value: JsonValue): JsonValue {
  if (typeof value !== 'string' || !/^\s*[{[]/.test(value)) return value;
  try {
    return parseJson(value, LIMITS) as JsonValue;
  } catch {
    return value;
  }
}

function contentParts(content: JsonValue | undefined): JsonObject[] {
  if (typeof content === 'string') return content ? [{ type: 'text', text: content }] : [];
  return objectsIn(content).map((part): JsonObject => {
    if (part.type === 'text') return { type: 'text', text: part.text ?? '' };
    // Before version 1.0, a part had no `source`, but `data` or `url` itself.
    const source = part.source ?? { type: part.data ? 'data' : 'url', value: part.data ?? part.url ?? null };
    const mediaType = read(source, 'mimeType') ?? read(part, 'mimeType');
    const value = read(source, 'value');
    return {
      type: 'media',
      mediaType,
      uri: read(source, 'type') === 'data' ? `data:${mediaType};base64,${value}` : value,
    };
  });
}

function messageOf(message: JsonObject): JsonObject[] {
  const { role, content = null } = message;
  if (role === 'activity') return [];
  if (role === 'reasoning') return [{ role: 'assistant', parts: [{ type: 'reasoning', text: content }] }];
  if (role === 'tool') {
    const part = { type: 'tool_result', callId: read(message, 'toolCallId'), result: parsed(content) };
    return [{ role, parts: [message.error ? { ...part, error: message.error } : part] }];
  }
  const calls = objectsIn(read(message, 'toolCalls')).map((call) => ({
    type: 'tool_call',
    callId: call.id ?? null,
    toolName: read(call.function, 'name'),
    arguments: parsed(read(call.function, 'arguments')),
  }));
  return [
    { role: role === 'developer' ? 'system' : (role ?? null), parts: [...contentParts(content), ...calls] },
  ];
}

/** AG-UI's messages in the form of `details.messages`. */
export function messagesOf(list: JsonValue | undefined): JsonObject[] {
  return objectsIn(list).flatMap(messageOf);
}

export function partsIn(messages: JsonValue | undefined, type: string): JsonObject[] {
  return objectsIn(messages).flatMap(({ parts }) => objectsIn(parts).filter((part) => part.type === type));
}

/** The user's latest text in a conversation, and the assistant's latest after that. Empty where there is none. */
export function lastExchange(list: JsonValue | undefined): { question: string; answer: string } {
  const messages = objectsIn(list);
  const textOf = (message: JsonObject | undefined) =>
    partsIn([message ?? {}], 'text')
      .map(({ text }) => text)
      .join('\n');
  const asked = messages.findLastIndex(({ role }) => role === 'user');
  const answer = messages
    .slice(asked + 1)
    .findLast((message) => message.role === 'assistant' && textOf(message));
  return { question: textOf(messages[asked]), answer: textOf(answer) };
}
