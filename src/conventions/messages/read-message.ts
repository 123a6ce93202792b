import { isObject, type JsonObject } from '../../core/json.js';
import { dig, listOf, lookUp, nameOf, objectOf, parsed } from '../values.js';
import type { Message, Part, Role } from './message.js';
import { readParts, reasoningPart, textPart, toolCall, toolResult } from './parts.js';
import { citedBy } from './sources.js';

const ROLES: Record<string, Role> = {
  system: 'system',
  developer: 'system',
  user: 'user',
  human: 'user',
  assistant: 'assistant',
  ai: 'assistant',
  model: 'assistant',
  chatbot: 'assistant',
  tool: 'tool',
  function: 'tool',
};

/** LangChain serialises a message as its class and its constructor's arguments, or as its type and its data. */
export function unwrapLangChain(item: JsonObject): JsonObject {
  if (isObject(item.data) && lookUp(ROLES, item.type)) return { role: item.type ?? null, ...item.data };
  const className = item.lc && isObject(item.kwargs) ? nameOf(listOf(item.id).at(-1)) : undefined;
  return className ? { role: className.replace(/Message(?:Chunk)?$/, ''), ...objectOf(item.kwargs) } : item;
}

/** Who speaks in an item, or undefined if it is no message. LangChain's plain messages have a type for a role. */
export function roleOf(item: JsonObject): Role | undefined {
  const isSpeech = item.content !== undefined && typeof item.type === 'string';
  const type = isSpeech ? (item.type as string).replace(/Message(?:Chunk)?$/, '') : undefined;
  return lookUp(ROLES, item.role) ?? lookUp(ROLES, type);
}

/**
 * A message whose role is a name. Langfuse writes a tool's name there, and keeps LangChain's
 * `additional_kwargs` only on such messages. Any other name is an agent's.
 */
export function namedMessage(item: JsonObject): Message | undefined {
  if (item.content === undefined || item.type !== undefined) return undefined;
  if (item.additional_kwargs && !item.response_metadata)
    return readMessage({ name: item.role ?? null, ...item }, 'tool');
  return nameOf(item.role) ? readMessage(item, 'assistant') : undefined;
}

/** Open models put their thinking in front of their answer, between tags. */
function splitThinking(part: Part): Part[] {
  const opening = part.type === 'text' && /^\s*<(think|thinking)>/.exec(part.text);
  if (!opening) return [part];
  const closing = `</${opening[1]}>`;
  const end = part.text.indexOf(closing);
  const thought = part.text.slice(opening[0].length, end < 0 ? undefined : end).trim();
  const rest = end < 0 ? '' : part.text.slice(end + closing.length).trimStart();
  return [reasoningPart(thought), textPart(rest)].filter((each) => each !== null);
}

function assistantParts(item: JsonObject, content: Part[]): Part[] {
  const extra = objectOf(item.additional_kwargs);
  const thought = reasoningPart(item.reasoning_content ?? item.reasoning ?? extra.reasoning_content);
  const parts = thought ? [thought] : [];
  for (const part of content) parts.push(...splitThinking(part));
  const spoken = textPart(item.refusal ?? dig(item, 'audio', 'transcript'));
  if (spoken) parts.push(spoken);
  // LangChain keeps a provider's citations in one of two bags beside the content.
  for (const bag of [item, extra, objectOf(item.response_metadata)]) {
    for (const source of citedBy(bag)) parts.push(source);
  }
  const listed = [
    item.tool_calls,
    item.toolCalls,
    extra.tool_calls,
    item.function_call && [item.function_call],
  ].find((list) => listOf(list).length > 0);
  if (!listed) return parts;
  // LangChain lists a call both in the content and beside it.
  const inContent = new Set(content.filter((part) => part.type === 'tool_call').map(({ callId }) => callId));
  for (const given of listOf(listed)) {
    const call = toolCall(objectOf(parsed(given)));
    if (call.type === 'tool_call' && !inContent.has(call.callId)) parts.push(call);
  }
  return parts;
}

/** One message in any provider's shape. It has no parts if its content was not recorded. */
export function readMessage(item: JsonObject, role: Role): Message {
  const content = item.parts ?? dig(item.content, 'parts') ?? item.content ?? item.contents ?? item.text;
  const parts = readParts(content);
  if (role === 'assistant') return { role, parts: assistantParts(item, parts) };
  const results = parts.filter((part) => part.type === 'tool_result');
  if (role === 'tool' && results.length === 0 && content !== undefined) {
    const said = item.parts && parts.length === 1 && parts[0]?.type === 'text' ? parts[0].text : content;
    return { role, parts: [toolResult({ ...item, result: said })] };
  }
  // Anthropic, Gemini and Bedrock send the results of tools as the user's message.
  return { role: results.length > 0 && results.length === parts.length ? 'tool' : role, parts };
}
