import type { JsonObject } from '../core/json.js';
import type { AgentEvent } from '../events/event.js';
import { readField } from '../events/fields.js';
import { type SpanRole, spanRole } from '../events/roles.js';
import { findMessages, INPUT, OUTPUT } from './messages/find-messages.js';
import { afterUser, assistantText, type Message, type Role, userText } from './messages/message.js';
import { readMessage } from './messages/read-message.js';

// What Eventail's own events say: their `messages`, or else the text in one of their catalog fields.

function requestText(type: string, role: SpanRole | undefined, details: JsonObject): string | null {
  if (!role)
    return type === 'message_sent' || type === 'message_received' ? readField(details, 'content') : null;
  if (!role.starts) return null;
  return readField(details, 'message') || readField(details, 'task') || readField(details, 'description');
}

function responseText(type: string, role: SpanRole | undefined, details: JsonObject): string | null {
  if (!role) return type === 'step' ? readField(details, 'content') : null;
  if (role.starts || role.family === 'TOOL') return null;
  const result = role.family === 'RUN' && typeof details.result === 'string' ? details.result : null;
  const text = readField(details, 'response') || readField(details, 'response_text') || result;
  // A failure with no `error` has its message here.
  return text && readField(details, 'success') === false && details.error == null ? null : text;
}

function listed(role: SpanRole | undefined, details: JsonObject, starts: boolean): Message[] | undefined {
  if (role?.starts !== starts || !Array.isArray(details.messages) || role.family === 'TOOL') return undefined;
  return starts ? findMessages(details.messages, INPUT) : afterUser(findMessages(details.messages, OUTPUT));
}

function said(role: Role, text: string | null): Message[] {
  return text ? [readMessage({ content: text }, role)].filter(({ parts }) => parts.length > 0) : [];
}

export function ownInput({ type, details }: AgentEvent): Message[] {
  const role = spanRole(type);
  const messages = listed(role, details, true);
  return messages?.length ? messages : said('user', requestText(type, role, details));
}

export function ownOutput({ type, details }: AgentEvent): Message[] {
  const role = spanRole(type);
  const messages = listed(role, details, false);
  return messages?.length ? messages : said('assistant', responseText(type, role, details));
}

export function ownTitle(type: string, role: SpanRole | undefined, details: JsonObject): string | null {
  const messages = listed(role, details, true);
  return (messages && userText(messages)) ?? userText(said('user', requestText(type, role, details)));
}

export function ownAnswer(type: string, role: SpanRole | undefined, details: JsonObject): string | null {
  const messages = listed(role, details, false);
  return (
    (messages && assistantText(messages)) ??
    assistantText(said('assistant', responseText(type, role, details)))
  );
}
