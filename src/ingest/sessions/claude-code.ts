import { basename } from 'node:path';
import { dig, listOf, nameOf, objectOf, parsed, type Value } from '../../conventions/values.js';
import type { JsonObject } from '../../core/json.js';
import {
  LineClock,
  type SessionFile,
  type SessionFormat,
  type SessionReader,
  tokens,
  words,
} from './session-reader.js';
import { CANCELLED, type ModelResponse, type ResponsePart, Transcript, textIn } from './transcript.js';

// Claude Code writes ~/.claude/projects/FOLDER/SESSION.jsonl, and a sub-agent's lines to SESSION/subagents/agent-ID.jsonl.
// Each block of a response has a line of its own, with the response's id and its usage so far.
// A resumed session may begin with a copy of the earlier one, whose lines keep their `uuid`.

const KINDS = words('user assistant system attachment progress');

/** Lines that only serve the program's own screens. */
const BOOKKEEPING =
  words(`summary file-history-snapshot file-history-delta attribution-snapshot queue-operation
  permission-mode mode agent-name agent-color agent-setting custom-title ai-title last-prompt tag pr-link frame-link
  worktree-state relocated bridge-session content-replacement continued-in history-suppression fork-context-ref observer-ref`);

/** How many lines are remembered, to know one that comes again. */
const LINES_KEPT = 200_000;

/** What the program puts before a prompt, in a block of its own or in the same text. */
const ADDED = /^(?:\s*<(system-reminder|ide_opened_file|ide_selection)>.*?(?:<\/\1>\s*|$))+/s;
/** What it writes in the user's name: a command that it ran itself, or news of work in the background. */
const OWN_INPUT = /^\s*<(?:command-|local-command-|bash-|user-memory-input|task-notification)/;
const INTERRUPTION = /^\[Request interrupted by user/;
const REFUSAL = /^The user doesn't want to (?:proceed|take this action)/;

/** `<command-name>/review</command-name><command-args>12</command-args>` is what the user typed as `/review 12`. */
function asTyped(text: string): string {
  const inTag = (tag: string) => text.split(`<${tag}>`)[1]?.split(`</${tag}>`)[0]?.trim();
  const command = inTag('command-name');
  return command ? `${command} ${inTag('command-args') ?? ''}`.trim() : (inTag('summary') ?? text);
}

function usageOf({ usage: given, stop_reason, id }: JsonObject): Record<string, Value> {
  const usage = objectOf(given);
  const [read, written] = [usage.cache_read_input_tokens, usage.cache_creation_input_tokens];
  return {
    response_id: nameOf(id),
    finish_reason: nameOf(stop_reason),
    input_tokens: tokens(usage.input_tokens, read, written),
    output_tokens: tokens(usage.output_tokens),
    cached_input_tokens: tokens(read),
    cache_write_tokens: tokens(written),
    cache_write_1h_tokens: tokens(dig(usage, 'cache_creation', 'ephemeral_1h_input_tokens')),
    reasoning_tokens: tokens(dig(usage, 'output_tokens_details', 'thinking_tokens')),
    service_tier: usage.speed === 'fast' ? 'fast' : nameOf(usage.service_tier),
  };
}

function blocksOf(content: Value): JsonObject[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : listOf(content).map(objectOf);
}

function partOf(block: JsonObject, fallbackId: string): ResponsePart | [] {
  const { type, text, thinking } = block;
  if (type === 'text' && nameOf(text)) return { type, text: String(text) };
  if (type === 'thinking' && nameOf(thinking)) return { type: 'reasoning', text: String(thinking) };
  if (type !== 'tool_use') return [];
  const [id, name] = [nameOf(block.id) ?? fallbackId, nameOf(block.name) ?? 'tool'];
  return { type: 'tool_call', id, name, arguments: block.input ?? null };
}

/** The main agent, or a sub-agent. */
interface Agent {
  transcript: Transcript;
  latest?: { id: string; response: ModelResponse };
}

class ClaudeCodeReader implements SessionReader {
  readonly #clock = new LineClock();
  /** By a sub-agent's id. The main agent's is empty. */
  readonly #agents = new Map<string, Agent>();
  /** The agent of each line that has been read, by its `uuid`. */
  readonly #agentOfLine = new Map<Value, Agent>();
  /** The running tools that were asked for a sub-agent, by call id. */
  readonly #tasks = new Map<string, { caller: Agent; input: JsonObject }>();
  /** For a sub-agent's file, the session whose folder it lies in. */
  readonly #parentSession: string | undefined;

  constructor(private readonly file: SessionFile) {
    this.#parentSession = /([^\\/]+)[\\/]subagents[\\/]/.exec(file.path)?.[1];
  }

  read(line: JsonObject): void {
    const { type, uuid } = line;
    if (BOOKKEEPING.has(type)) return;
    if (!KINDS.has(type)) {
      this.file.onUnknown(nameOf(type) ?? '');
      return;
    }
    // A fork gives its copies new ids.
    if (line.forkedFrom) {
      this.file.onCopy();
      return;
    }
    if (this.#agentOfLine.has(uuid)) return;
    const time = this.#clock.read(line.timestamp);
    const key = nameOf(uuid) ?? `${line.sessionId} ${time} ${type}`;
    const agent = this.#agentOf(line, key);
    if (this.#agentOfLine.size >= LINES_KEPT) this.#agentOfLine.clear();
    if (uuid) this.#agentOfLine.set(uuid, agent);
    const { transcript } = agent;
    const { session } = transcript;
    session.threadId = this.#parentSession ?? nameOf(line.sessionId) ?? session.threadId;
    // A line's `cwd` follows the agent's shell, so only the first is the project's.
    session.folder ??= nameOf(line.cwd);
    session.branch = nameOf(line.gitBranch) ?? session.branch;
    if (type === 'user') this.#readUser(line, key, time, transcript);
    else if (type === 'assistant') this.#readAssistant(line, key, time, agent);
    else if (type === 'system') this.#readSystem(line, key, time, transcript);
    else if (dig(line, 'attachment', 'commandMode') === 'prompt') {
      transcript.note('steering', key, time, { content: textIn(dig(line, 'attachment', 'prompt')) });
    } else if (dig(line, 'data', 'type') === 'agent_progress') {
      const agentId = nameOf(dig(line, 'data', 'agentId'));
      if (agentId) transcript.delegate(String(line.parentToolUseID), agentId);
    }
  }

  settle(now: number): void {
    for (const { transcript } of this.#agents.values()) transcript.settle(now);
  }

  #agentOf(line: JsonObject, key: string): Agent {
    let id = line.isSidechain ? nameOf(line.agentId) : '';
    if (id === undefined) {
      // Early versions write sub-agents into the main file, where only their chains of parents tell them apart.
      const ofParent = this.#agentOfLine.get(line.parentUuid);
      if (ofParent) return ofParent;
      id = key;
    }
    let agent = this.#agents.get(id);
    if (!agent) {
      const session = id ? this.#subAgent(id, line) : { agentName: 'claude-code' };
      agent = { transcript: new Transcript(session, this.file.emit) };
      this.#agents.set(id, agent);
    }
    return agent;
  }

  #subAgent(id: string, firstLine: JsonObject) {
    const prompt = textIn(dig(firstLine, 'message', 'content'));
    const [callId, task] = [...this.#tasks].find(([, { input }]) => input.prompt === prompt) ?? [];
    if (callId && task) {
      this.#tasks.delete(callId);
      task.caller.transcript.delegate(callId, id);
      return { agentName: nameOf(task.input.subagent_type) ?? 'sub-agent', delegateId: id };
    }
    const name = basename(this.file.path).replace(/\.jsonl(?:\.gz|\.zst)?$/, '');
    const meta = objectOf(parsed(this.file.readNearby(`${name}.meta.json`)));
    // The call's id links a sub-agent while it works. Its own id is in its caller's file only with the result.
    return { agentName: nameOf(meta.agentType) ?? 'sub-agent', delegateId: nameOf(meta.toolUseId) ?? id };
  }

  #readUser(line: JsonObject, key: string, time: number, transcript: Transcript): void {
    const blocks = blocksOf(dig(line, 'message', 'content'));
    const results = blocks.filter(({ type }) => type === 'tool_result');
    for (const { tool_use_id: id, content, is_error: failed } of results) {
      const [callId, agentId] = [String(id), nameOf(dig(line, 'toolUseResult', 'agentId'))];
      if (agentId) transcript.delegate(callId, agentId);
      this.#tasks.delete(callId);
      const error = failed ? textIn(content) : '';
      const isStopped = REFUSAL.test(error) || INTERRUPTION.test(error);
      const ending = isStopped ? CANCELLED : failed ? ({ success: false, error } as const) : undefined;
      transcript.endTool(callId, time, content, ending);
    }
    const text = textIn(blocks, ADDED);
    if (INTERRUPTION.test(text)) {
      transcript.end(CANCELLED, time);
      return;
    }
    if (results.length > 0 || line.isMeta || line.isCompactSummary) return;
    const media = blocks.filter(({ type }) => type === 'image' || type === 'document');
    if (OWN_INPUT.test(text)) {
      // A command's output follows it if the program has handled it.
      const isHandled = /^\s*<(?:local-command-|bash-std)/.test(text);
      transcript.defer(isHandled ? undefined : { key, time, text: asTyped(text) });
    } else if (text || media.length > 0) transcript.prompt({ key, time, text, media });
  }

  #readAssistant(line: JsonObject, key: string, time: number, agent: Agent): void {
    const { transcript, latest } = agent;
    const message = objectOf(line.message);
    if (line.isApiErrorMessage) {
      transcript.fail(key, time, textIn(message.content));
      return;
    }
    // The program wrote this itself.
    if (message.model === '<synthetic>') return;
    const id = nameOf(message.id) ?? key;
    const earlier = latest?.id === id ? latest.response : undefined;
    const parts = blocksOf(message.content).flatMap((block, index) => partOf(block, `${key} ${index}`));
    const response = {
      // Only Anthropic's own API gives a request id. Behind a proxy, the ids of messages may repeat.
      key: earlier?.key ?? `${id} ${nameOf(line.requestId) ?? key}`,
      time,
      model: nameOf(message.model),
      parts: [...(earlier?.parts ?? []), ...parts],
      details: earlier && !message.usage ? earlier.details : usageOf(message),
    };
    agent.latest = { id, response };
    transcript.respond(response);
    this.#readHosted(line, key, response, transcript);
    for (const part of parts) {
      if (part.type !== 'tool_call') continue;
      transcript.startTool(part.id, part.name, part.arguments, time);
      if (part.name !== 'Task' && part.name !== 'Agent') continue;
      this.#tasks.set(part.id, { caller: agent, input: objectOf(part.arguments) });
      transcript.delegate(part.id, part.id);
    }
  }

  /** Reads the tools that the API ran itself. One is the advisor, whose tokens are another model's and are not in the response's. */
  #readHosted(line: JsonObject, key: string, response: ModelResponse, transcript: Transcript): void {
    const { time } = response;
    for (const { type, id, name, input, tool_use_id, content } of blocksOf(dig(line, 'message', 'content'))) {
      if (type === 'server_tool_use')
        transcript.startTool(nameOf(id) ?? key, nameOf(name) ?? 'tool', input, time);
      else if (tool_use_id) {
        const error = nameOf(dig(content, 'error_code'));
        transcript.endTool(String(tool_use_id), time, content, error ? { success: false, error } : undefined);
      }
    }
    for (const [index, usage] of listOf(dig(line, 'message', 'usage', 'iterations')).entries()) {
      if (dig(usage, 'type') !== 'advisor_message') continue;
      const model = nameOf(dig(usage, 'model') ?? line.advisorModel);
      transcript.addSideCall({
        key: `${response.key} ${index}`,
        time,
        model,
        parts: [],
        details: usageOf({ usage }),
      });
    }
  }

  #readSystem(line: JsonObject, key: string, time: number, transcript: Transcript): void {
    if (line.subtype === 'turn_duration') transcript.end();
    else if (line.subtype === 'compact_boundary') {
      const about = objectOf(line.compactMetadata);
      transcript.note('compaction', key, time, { trigger: about.trigger, tokens_before: about.preTokens });
    } else if (line.subtype === 'api_error' && transcript.isRunning) {
      const given = objectOf(line.error);
      const message = nameOf(dig(given, 'error', 'error', 'message') ?? given.message);
      transcript.note('error', key, time, { error: message ?? 'The request failed.', recoverable: true });
    }
  }
}

export const claudeCode: SessionFormat = {
  recognizes: (line) =>
    (KINDS.has(line.type) &&
      'parentUuid' in line &&
      'uuid' in line &&
      ('sessionId' in line || 'message' in line)) ||
    (KINDS.has(line.type) && dig(line, 'message', 'role') === line.type && 'sessionId' in line) ||
    (line.type === 'summary' && 'leafUuid' in line) ||
    (line.type === 'file-history-snapshot' && 'snapshot' in line) ||
    (BOOKKEEPING.has(line.type) && String(line.type).includes('-') && 'sessionId' in line),
  open: (file) => new ClaudeCodeReader(file),
};
