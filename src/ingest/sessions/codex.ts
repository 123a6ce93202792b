import { amountOf, dig, listOf, nameOf, objectOf, parsed, type Value } from '../../conventions/values.js';
import { isObject, type JsonObject } from '../../core/json.js';
import {
  LineClock,
  type SessionFile,
  type SessionFormat,
  type SessionReader,
  tokens,
  words,
} from './session-reader.js';
import {
  CANCELLED,
  type Ending,
  type ModelResponse,
  type ResponsePart,
  Transcript,
  textIn,
} from './transcript.js';

// Codex writes ~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl. A `response_item` is an item of OpenAI's Responses
// API, and an `event_msg` is what its screen was told. So most things are there twice, and are taken from the items.
// Nothing marks where a response ends but the `token_count` that follows it.

const KINDS = words('session_meta turn_context response_item event_msg compacted');

/** Lines that repeat an item, or that only serve the program itself. */
const BOOKKEEPING =
  words(`world_state inter_agent_communication inter_agent_communication_metadata state ghost_snapshot
  compaction context_compaction context_compacted agent_message agent_reasoning agent_reasoning_raw_content item_completed
  exec_command_end patch_apply_end mcp_tool_call_end web_search_end image_generation_end view_image_tool_call
  entered_review_mode exited_review_mode thread_name_updated thread_goal_updated thread_rolled_back undo_completed
  collab_waiting_end collab_close_end collab_agent_interaction_end guardian_assessment dynamic_tool_call_request
  dynamic_tool_call_response token_usage_record`);

const CALLS = words('function_call custom_tool_call local_shell_call tool_search_call');
const RESULTS = words('function_call_output custom_tool_call_output tool_search_output');
/** The provider runs these, so they have no result of their own. */
const HOSTED_CALLS = words('web_search_call image_generation_call');

/** What the program adds to the conversation in the user's name. */
const ADDED = /^\s*(?:<\/?[a-z_]+[ >]|# AGENTS\.md instructions).*/s;
/** The editor's extension and the app put open files and selections before what the user typed. */
const CONTEXT = /^\s*[#<].*\n## My request(?: for Codex)?:\s*/s;
const EXIT_CODE = /^(?:Exit code:|Process exited with code) (-?\d+)$/m;

/** A fork's copy of its parent is written in one go. In microseconds, a pause that shows it to be over. */
const COPY_PAUSE = 1e6;

/** When a UUID of version 7 was made, in milliseconds since 1970. */
function madeAt(id: Value): number | undefined {
  const match = /^([\da-f]{8})-([\da-f]{4})-7/.exec(String(id));
  return match ? Number.parseInt(`${match[1]}${match[2]}`, 16) : undefined;
}

function failureOf(output: Value, value: Value): Ending | undefined {
  const text = nameOf(dig(value, 'output')) ?? textIn(output);
  if (/^(?:Wall time: .*\n)?aborted(?: by user.*)?$/.test(text.slice(0, 100))) return CANCELLED;
  const code = dig(value, 'metadata', 'exit_code') ?? EXIT_CODE.exec(text.slice(0, 200))?.[1];
  return code !== undefined && Number(code) !== 0 ? { success: false, error: text } : undefined;
}

/** Before it was rewritten in Rust, Codex saved a session as one object, in rollout-*.json. */
function isWholeSession({ session, items }: JsonObject): boolean {
  return Array.isArray(items) && isObject(session) && isBareHeader(session);
}

function isBareHeader(line: JsonObject): boolean {
  return !('type' in line) && 'id' in line && 'timestamp' in line && 'instructions' in line;
}

class CodexReader implements SessionReader {
  readonly #clock = new LineClock();
  readonly #transcript: Transcript;
  #id: string | undefined;
  #lines = 0;
  /** Of the present line. Items have no ids that last, so it is known by its place in its session. */
  #key = '';
  #settings: { model?: string | undefined; provider?: string | undefined; tier?: string | undefined } = {};
  /** The response that has no usage yet, and whether one of its tools has ended. */
  #open: { response: ModelResponse; hasResult: boolean } | undefined;
  #total: JsonObject = {};
  /** While a fork's copy of its parent is being read, the time of the last line. */
  #copying: number | undefined;
  /** Whether a turn has been announced, and its end has not. */
  #isInTurn = false;

  constructor(private readonly file: SessionFile) {
    this.#transcript = new Transcript({ agentName: 'codex' }, file.emit);
  }

  read(line: JsonObject): void {
    if (isWholeSession(line)) {
      for (const each of [line.session, ...listOf(line.items)]) this.read(objectOf(each));
      return;
    }
    this.#lines++;
    const time = this.#clock.read(line.timestamp);
    // The first versions wrote the session's facts and its items with nothing around them.
    const payload = isObject(line.payload) ? line.payload : line;
    const outer = line.type ?? line.record_type ?? (line.id ? 'session_meta' : '');
    const kind = outer === 'event_msg' || outer === 'response_item' ? payload.type : outer;
    if (kind === 'session_meta') {
      this.#readSession(payload, time);
      return;
    }
    this.#key = `${this.#id} ${this.#lines} ${line.timestamp}`;
    if (this.#isCopy(payload, time)) {
      this.#total = objectOf(dig(payload, 'info', 'total_token_usage') ?? this.#total);
      this.#readSettings(kind, payload);
      this.file.onCopy();
      return;
    }
    const isKnown =
      this.#readSettings(kind, payload) ||
      (outer === 'event_msg' ? this.#readEvent(payload, time) : this.#readItem(kind, payload, time));
    if (!isKnown && !BOOKKEEPING.has(kind)) this.file.onUnknown(nameOf(kind) ?? '');
  }

  settle(now: number): void {
    this.#transcript.settle(now, this.#isInTurn);
  }

  #readSession(about: JsonObject, time: number): void {
    // A fork's copy includes this line of its parent. A session that is resumed may repeat its own.
    if (this.#id !== undefined) {
      if (about.id !== this.#id && this.#lines === 2) this.#copying = time;
      return;
    }
    this.#id = nameOf(about.id);
    if (about.forked_from_id) this.#copying = time;
    this.#settings.provider = nameOf(about.model_provider);
    const subAgent = dig(about, 'source', 'subagent');
    const parent = nameOf(about.parent_thread_id ?? dig(subAgent, 'thread_spawn', 'parent_thread_id'));
    const role = nameOf(about.agent_role ?? dig(subAgent, 'other') ?? subAgent);
    Object.assign(this.#transcript.session, {
      threadId: this.#id,
      folder: nameOf(about.cwd),
      branch: nameOf(dig(about, 'git', 'branch')),
      ...(parent && {
        agentName: role ?? 'sub-agent',
        // `session_id` is the same for all agents of a session, however deep they lie.
        threadId: about.session_id === this.#id ? parent : (nameOf(about.session_id) ?? parent),
        delegateId: this.#id,
      }),
    });
  }

  /** A copy has the time of the fork on every line, but the ids of its turns still tell when they were made. */
  #isCopy(payload: JsonObject, time: number): boolean {
    if (this.#copying === undefined) return false;
    const [turn, fork] = [madeAt(payload.turn_id), madeAt(this.#id)];
    const isOwn = turn && fork ? turn >= fork : time - this.#copying >= COPY_PAUSE;
    // Where the ids tell, a pause does not.
    const last = turn && fork ? Number.POSITIVE_INFINITY : Math.max(time, this.#copying);
    this.#copying = isOwn ? undefined : last;
    return !isOwn;
  }

  #readSettings(kind: Value, payload: JsonObject): boolean {
    if (kind !== 'turn_context' && kind !== 'thread_settings_applied') return false;
    const given = objectOf(payload.thread_settings ?? payload);
    this.#settings.model = nameOf(given.model) ?? this.#settings.model;
    if (kind !== 'turn_context' || 'service_tier' in given) this.#settings.tier = nameOf(given.service_tier);
    this.#transcript.session.folder ??= nameOf(given.cwd);
    return true;
  }

  #readEvent(event: JsonObject, time: number): boolean {
    const transcript = this.#transcript;
    const item = objectOf(event.item);
    switch (item.type === 'UserMessage' ? 'user_message' : event.type) {
      case 'user_message':
        // Some versions tell of their own additions too, with a `kind` such as `environment_context`.
        if ((event.kind ?? 'plain') === 'plain')
          this.#readPrompt(textIn(event.message ?? item.content, CONTEXT), listOf(event.images), time);
        return true;
      case 'task_started':
      case 'turn_started':
        // A turn that has no end was cut off. Not every turn has a prompt, as when a goal or another agent starts it.
        if (this.#isInTurn || transcript.hasResponse) transcript.end(this.#isInTurn ? CANCELLED : undefined);
        if (!transcript.isRunning) transcript.defer({ key: this.#key, time });
        [this.#isInTurn, this.#open] = [true, undefined];
        return true;
      case 'task_complete':
      case 'turn_complete':
      case 'turn_aborted': {
        const error = nameOf(dig(event, 'error', 'message'));
        if (error) transcript.fail(this.#key, time, error);
        else transcript.end(event.type === 'turn_aborted' ? CANCELLED : undefined, time);
        this.#isInTurn = false;
        return true;
      }
      case 'error':
        transcript.fail(this.#key, time, nameOf(event.message) ?? 'The turn failed.');
        return true;
      case 'token_count':
        this.#readUsage(objectOf(event.info), time);
        return true;
      case 'collab_agent_spawn_end':
      case 'sub_agent_activity': {
        const agent = nameOf(event.new_thread_id ?? event.agent_thread_id);
        if (agent) transcript.delegate(String(event.call_id ?? event.event_id), agent);
        return true;
      }
      default:
        return false;
    }
  }

  #readPrompt(text: string, images: Value[], time: number): void {
    const transcript = this.#transcript;
    if (this.#isInTurn && transcript.isRunning) {
      transcript.defer(undefined);
      transcript.note('steering', this.#key, time, { content: text });
      return;
    }
    const media = images.map((url) => ({ type: 'input_image', image_url: url ?? null }));
    transcript.prompt({ key: this.#key, time, text, media });
    this.#open = undefined;
  }

  #readItem(kind: Value, item: JsonObject, time: number): boolean {
    const transcript = this.#transcript;
    if (kind === 'compacted') transcript.note('compaction', this.#key, time, {});
    else if (kind === 'message' && item.role === 'assistant') this.#addText('text', item.content, time);
    else if (kind === 'reasoning') this.#addText('reasoning', item.summary, time);
    else if (kind === 'message' || kind === 'agent_message') {
      // This is the prompt only in a file that has no `user_message` for it.
      const isInput = kind === 'agent_message' || item.role === 'user';
      const text = isInput && textIn(item.content, ADDED).replace(CONTEXT, '');
      const belongsToRun = transcript.isRunning && (this.#isInTurn || !transcript.hasResponse);
      if (text && !belongsToRun) {
        transcript.defer({ key: this.#key, time, text });
        this.#open = undefined;
      }
    } else if (CALLS.has(kind) || HOSTED_CALLS.has(kind)) this.#readCall(String(kind), item, time);
    else if (RESULTS.has(kind)) {
      const [callId, output] = [String(item.call_id), item.output ?? item.tools];
      const value = typeof output === 'string' && output.startsWith('{') ? parsed(output) : output;
      const agent = nameOf(dig(value, 'agent_id'));
      if (agent) transcript.delegate(callId, agent);
      transcript.endTool(callId, time, value, failureOf(output, value));
      if (this.#open) this.#open.hasResult = true;
    } else return false;
    return true;
  }

  #readCall(kind: string, item: JsonObject, time: number): void {
    const id = nameOf(item.call_id ?? item.id) ?? this.#key;
    const name = nameOf(item.name) ?? kind.replace(/_call$/, '');
    const input = parsed(item.arguments ?? item.input ?? item.action ?? item.revised_prompt ?? null);
    const isHosted = HOSTED_CALLS.has(kind);
    this.#addParts(isHosted ? [] : [{ type: 'tool_call', id, name, arguments: input }], time);
    this.#transcript.startTool(id, name, input, time);
    if (isHosted) this.#transcript.endTool(id, time, undefined);
  }

  #addText(type: 'text' | 'reasoning', content: Value, time: number): void {
    const text = textIn(content);
    if (text) this.#addParts([{ type, text }], time);
  }

  #addParts(parts: ResponsePart[], time: number): void {
    const earlier = this.#open && !this.#open.hasResult ? this.#open.response : this.#newResponse(time);
    this.#open = { response: { ...earlier, time, parts: [...earlier.parts, ...parts] }, hasResult: false };
    this.#transcript.respond(this.#open.response);
  }

  #newResponse(time: number): ModelResponse {
    const { model, provider } = this.#settings;
    return { key: this.#key, time, model, provider, parts: [], details: {} };
  }

  /** The count is written again whenever the rate limits change, so it is a response's only if the total has moved. */
  #readUsage(info: JsonObject, time: number): void {
    const [before, total] = [this.#total, objectOf(info.total_token_usage)];
    const change = (name: string) => (amountOf(total[name]) ?? 0) - (amountOf(before[name]) ?? 0);
    if (info.total_token_usage && change('input_tokens') === 0 && change('output_tokens') === 0) return;
    const count = (name: string) =>
      tokens(info.last_token_usage ? dig(info.last_token_usage, name) : change(name));
    const details = {
      input_tokens: count('input_tokens'),
      output_tokens: count('output_tokens'),
      cached_input_tokens: count('cached_input_tokens'),
      cache_write_tokens: count('cache_write_input_tokens') || undefined,
      reasoning_tokens: count('reasoning_output_tokens'),
      service_tier: this.#settings.tier,
    };
    if (info.total_token_usage) this.#total = total;
    if (!details.input_tokens && !details.output_tokens) return;
    this.#transcript.respond({ ...(this.#open?.response ?? this.#newResponse(time)), details });
    this.#open = undefined;
  }
}

export const codex: SessionFormat = {
  recognizes: (line) =>
    (KINDS.has(line.type) && isObject(line.payload)) ||
    line.record_type === 'state' ||
    isBareHeader(line) ||
    isWholeSession(line),
  open: (file) => new CodexReader(file),
};
