import type { JsonValue } from '../../core/json.js';

export type Role = 'system' | 'user' | 'assistant' | 'tool';

export type Part =
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  | { type: 'tool_call'; callId: string | null; toolName: string | null; arguments: JsonValue }
  | { type: 'tool_result'; callId: string | null; toolName: string | null; result: JsonValue }
  | { type: 'media'; mediaType: string | null; uri: string | null }
  | { type: 'source'; url: string | null; title: string | null };

/** The one shape that every producer's messages are read into. */
export interface Message {
  role: Role;
  parts: Part[];
}

/** What stands in a stored span for a text or an image that was too large. */
export const OMITTED = '[omitted]';

function joinedText(parts: Part[]): string {
  return parts
    .filter((part) => part.type === 'text')
    .map(({ text }) => text)
    .join('\n');
}

/** A long run of letters of both cases and digits, with no space, is encoded data. */
function isEncoded(text: string): boolean {
  const head = text.slice(0, 200);
  return /^[\w+/=-]{60}[\w+/=\r\n-]*$/.test(head) && /\d/.test(head) && /[a-z][A-Z]/.test(head);
}

/** The text of the user's latest turn. If that turn has only an image, an older turn does not stand in for it. */
export function userText(messages: Message[]): string | null {
  let at = messages.findLastIndex((message) => message.role === 'user');
  for (; messages[at]?.role === 'user'; at--) {
    const parts = (messages[at] as Message).parts.filter(
      (part) => part.type === 'text' && part.text !== OMITTED && !isEncoded(part.text),
    );
    const text = joinedText(parts).replace(/data:[\w/+.-]{1,100};base64,[\w+/=-]*/g, '');
    if (/\S/.test(text)) return text;
  }
  return null;
}

/** The assistant's last text. Where one message holds several steps, that is the text of the last step that has any. */
export function assistantText(messages: Message[]): string | null {
  for (const { role, parts } of messages.toReversed()) {
    if (role !== 'assistant') continue;
    const last = parts.findLastIndex((part) => part.type === 'text' && /\S/.test(part.text));
    if (last < 0) continue;
    const step = parts.findLastIndex((part, at) => at < last && part.type === 'tool_result');
    return joinedText(parts.slice(step + 1));
  }
  return null;
}

/** What follows the user's last message. Many frameworks return the whole conversation as their output. */
export function afterUser(messages: Message[]): Message[] {
  return messages.slice(messages.findLastIndex(({ role }) => role === 'user' || role === 'system') + 1);
}
