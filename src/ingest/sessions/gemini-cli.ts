import { basename, dirname } from 'node:path';
import { dig, listOf, nameOf, objectOf, type Value } from '../../conventions/values.js';
import type { JsonObject } from '../../core/json.js';
import {
  LineClock,
  type SessionFile,
  type SessionFormat,
  type SessionReader,
  tokens,
} from './session-reader.js';
import { CANCELLED, type Ending, type ResponsePart, Transcript, textIn } from './transcript.js';

// The Gemini CLI writes ~/.gemini/tmp/PROJECT/chats/session-*.jsonl, and a sub-agent's lines to chats/SESSION/ID.jsonl.
// A message is written again whenever it gains tokens or tools, and `$set` may repeat all of them.
// Earlier versions wrote one object with all messages, as session-*.json.

/** What the program adds to the conversation in the user's name. */
const ADDED = /^\s*<(?:session_context|hook_context|state_snapshot)>.*/s;

function partsOf({ thoughts, content, toolCalls, id }: JsonObject): ResponsePart[] {
  const reasoning = listOf(thoughts)
    .map((thought) => [dig(thought, 'subject'), dig(thought, 'description')].filter(Boolean).join(': '))
    .join('\n');
  const text = textIn(Array.isArray(content) ? content.filter((part) => !dig(part, 'thought')) : content);
  const calls = listOf(toolCalls).map((call, index): ResponsePart => {
    const { id: callId, name, args = null } = objectOf(call);
    return {
      type: 'tool_call',
      id: nameOf(callId) ?? `${id} ${index}`,
      name: nameOf(name) ?? 'tool',
      arguments: args,
    };
  });
  const said: ResponsePart[] = [
    { type: 'reasoning', text: reasoning },
    { type: 'text', text },
  ];
  return [...said.filter((part) => 'text' in part && part.text), ...calls];
}

function usageOf(given: Value): Record<string, Value> {
  const usage = objectOf(given);
  return {
    input_tokens: tokens(usage.input, usage.tool),
    output_tokens: tokens(usage.output, usage.thoughts),
    cached_input_tokens: tokens(usage.cached),
    reasoning_tokens: tokens(usage.thoughts),
  };
}

class GeminiReader implements SessionReader {
  readonly #clock = new LineClock();
  readonly #transcript: Transcript;
  #id = '';
  readonly #seen = new Set<string>();
  /** The latest response, which alone may still change, and for each of its tools whether it has ended. */
  #latest: { key: string; tools: Map<string, boolean> } | undefined;

  constructor(private readonly file: SessionFile) {
    this.#transcript = new Transcript({ agentName: 'gemini-cli' }, file.emit);
  }

  read(line: JsonObject): void {
    // What was rewound was still asked and paid for.
    if (line.$rewindTo) return;
    if (!line.$set && !line.sessionId) {
      this.#readMessage(line);
      return;
    }
    if (line.sessionId && !this.#id) this.#readSession(line);
    for (const message of listOf(objectOf(line.$set ?? line).messages).map(objectOf)) {
      if (!this.#seen.has(this.#keyOf(message))) this.#readMessage(message);
    }
  }

  settle(now: number): void {
    this.#transcript.startDeferred();
    this.#transcript.settle(now);
  }

  #keyOf({ id, timestamp, type }: JsonObject): string {
    // Only a UUID is sure to be no other session's, unless that is a copy.
    return String(id).length === 36 ? String(id) : `${this.#id} ${id ?? `${timestamp} ${type}`}`;
  }

  #readSession({ sessionId, kind, directories, startTime }: JsonObject): void {
    this.#id = String(sessionId);
    this.#clock.read(startTime);
    const folderName = basename(dirname(this.file.path));
    const isNested = kind === 'subagent' && basename(dirname(dirname(this.file.path))) === 'chats';
    const root = this.file.readNearby(isNested ? '../../.project_root' : '../.project_root');
    Object.assign(this.#transcript.session, {
      threadId: isNested ? folderName : this.#id,
      folder: root?.trim() || nameOf(listOf(directories)[0]),
      ...(kind === 'subagent' && { agentName: 'sub-agent', delegateId: this.#id }),
    });
  }

  #readMessage(message: JsonObject): void {
    const { type, content } = message;
    const key = this.#keyOf(message);
    if (this.#seen.has(key) && key !== this.#latest?.key) return;
    this.#seen.add(key);
    const transcript = this.#transcript;
    const time = this.#clock.read(message.timestamp);
    if (type === 'user') this.#readPrompt(message, key, time);
    else if (type === 'gemini' || type === 'model') this.#readResponse(message, key, time);
    else if (type === 'error' && /^\[API Error/.test(textIn(content)))
      transcript.fail(key, time, textIn(content));
    else if (type === 'info' && /^Request cancelled/.test(textIn(content))) {
      transcript.startDeferred();
      transcript.end(CANCELLED, time);
    } else if (type !== 'info' && type !== 'warning' && type !== 'error')
      this.file.onUnknown(nameOf(type) ?? '');
  }

  /** After it has compressed a conversation, the program writes what is left of it again, with new ids. So a prompt waits for its answer. */
  #readPrompt({ content, displayContent }: JsonObject, key: string, time: number): void {
    const parts = listOf(content).map(objectOf);
    const text = textIn(displayContent ?? content, ADDED);
    const media = parts.filter((part) => part.inlineData ?? part.fileData);
    if (parts.some((part) => part.functionResponse) || (!text && media.length === 0)) return;
    // Early versions recorded the commands that the program handles itself.
    if (/^\/[\w:-]+(?:\s|$)/.test(text) && !displayContent) return;
    this.#transcript.startDeferred();
    this.#transcript.defer({ key, time, text, media });
  }

  #readResponse(message: JsonObject, key: string, time: number): void {
    const transcript = this.#transcript;
    // No model gave this: it is part of a conversation that was written again.
    if (Array.isArray(message.content) && !message.model && !message.tokens) {
      transcript.defer(undefined);
      return;
    }
    const parts = partsOf(message);
    transcript.respond({ key, time, model: nameOf(message.model), parts, details: usageOf(message.tokens) });
    if (this.#latest?.key !== key) this.#latest = { key, tools: new Map() };
    const { tools } = this.#latest;
    const calls = parts.filter((part) => part.type === 'tool_call');
    for (const { id, name, arguments: input } of calls.filter(({ id }) => !tools.has(id))) {
      transcript.startTool(id, name, input, time);
      tools.set(id, false);
    }
    for (const [index, { id }] of calls.entries()) {
      if (!tools.get(id)) tools.set(id, this.#endTool(id, objectOf(dig(message, 'toolCalls', index))));
    }
  }

  /** Returns whether the call has ended. */
  #endTool(
    id: string,
    { status = 'success', result, resultDisplay, agentId, timestamp }: JsonObject,
  ): boolean {
    if (status !== 'success' && status !== 'error' && status !== 'cancelled') return false;
    const response = dig(result, 0, 'functionResponse', 'response');
    const error = nameOf(dig(response, 'error') ?? resultDisplay) ?? 'The tool failed.';
    const endings: Record<string, Ending> = { error: { success: false, error }, cancelled: CANCELLED };
    if (typeof agentId === 'string') this.#transcript.delegate(id, agentId);
    const output = dig(response, 'output') ?? response ?? result;
    this.#transcript.endTool(id, this.#clock.read(timestamp), output, endings[status]);
    return true;
  }
}

export const geminiCli: SessionFormat = {
  recognizes: (line) =>
    'sessionId' in line &&
    !('type' in line) &&
    ('projectHash' in line || ('startTime' in line && 'messages' in line)),
  open: (file) => new GeminiReader(file),
};
