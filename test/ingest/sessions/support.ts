import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sessionFormatOf } from '../../../src/ingest/sessions/formats.js';
import { query } from '../../support/clients.js';
import { tempDir } from '../../support/servers.js';
import { postEvents, toLines } from '../support.js';

// Synthetic sessions, written from each program's source or from the tools that read its files.

export const ZERO = Date.UTC(2026, 8, 1, 10);
export const at = (seconds, zero = ZERO) => new Date(zero + seconds * 1000).toISOString();

/** Makes a folder with these files. A list is written as JSON Lines. */
export function writeFolder(files, folder = tempDir()) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), Array.isArray(content) ? toLines(content) : content);
  }
  return folder;
}

/** Sends the events of a session's lines as the importer does. */
export async function postSession(url, lines, { path = '', nearby = {}, now = Date.now() } = {}) {
  const seen = { events: [], unknown: [], copies: 0 };
  const reader = lines
    .map(sessionFormatOf)
    .find(Boolean)
    .open({
      path,
      readNearby: (name) => nearby[name],
      emit: (event) => seen.events.push(event),
      onUnknown: (kind) => seen.unknown.push(kind),
      onCopy: () => seen.copies++,
    });
  for (const line of lines) reader.read(JSON.parse(JSON.stringify(line)));
  reader.settle(now * 1000);
  return { ...seen, ...(await postEvents(url, toLines(seen.events), '?imported=true&keepFirst=true')) };
}

/** All runs, oldest first, each with its spans as lines. */
export async function runsOf(url) {
  const { runs } = await query(
    url,
    `{ runs(first: 100) { nodes {
      title answer status error threadId labels durationMs parentSpan { name } scores { name value comment }
      usage { inputTokens outputTokens cost }
      spans { nodes { depth kind name status } }
    } } }`,
  );
  return runs.nodes.reverse().map(({ spans, usage, parentSpan, ...run }) => ({
    ...run,
    calledBy: parentSpan?.name,
    tokens: [usage.inputTokens, usage.outputTokens],
    cost: usage.cost,
    spans: spans.nodes.map(
      ({ depth, kind, name, status }) =>
        `${' '.repeat(depth)}${kind} ${name}${status === 'SUCCEEDED' ? '' : ` ${status}`}`,
    ),
  }));
}

export const SONNET = 'claude-sonnet-4-5';

/** Writes the lines of a Claude Code session, a second apart. */
export function claudeLines(sessionId, common = {}, { from = 0, zero = ZERO } = {}) {
  const lines = [];
  const add = (type, fields) => {
    const uuid = `${sessionId}-${common.agentId ?? 'main'}-${lines.length}`;
    const [parentUuid, timestamp] = [lines.at(-1)?.uuid ?? null, at(from + lines.length, zero)];
    const place = { cwd: '/home/ann/shop', gitBranch: 'main', isSidechain: false };
    lines.push({ parentUuid, ...place, sessionId, type, uuid, timestamp, ...common, ...fields });
  };
  const user = (content, more) => add('user', { message: { role: 'user', content }, ...more });
  return {
    lines,
    add,
    user,
    result: (id, content, more = {}, line = {}) =>
      user([{ type: 'tool_result', tool_use_id: id, content, ...more }], line),
    /** One block of a response. */
    says(id, block, stop_reason = null, usage = {}) {
      const content = [typeof block === 'string' ? { type: 'text', text: block } : block];
      const used = { input_tokens: 10, cache_read_input_tokens: 90, output_tokens: 5, ...usage };
      add('assistant', {
        requestId: `req_${id}`,
        message: { id, role: 'assistant', model: SONNET, content, stop_reason, usage: used },
      });
    },
  };
}

export const toolUse = (id, name, input = {}) => ({ type: 'tool_use', id, name, input });

/** Two prompts. The first has a response whose usage grows from line to line, with a result between its two tools. */
export function claudeSession(sessionId = 's1', options = {}) {
  const session = claudeLines(sessionId, {}, options);
  const { user, says, result } = session;
  user('Why does the build fail?');
  says(`${sessionId}a`, { type: 'thinking', thinking: 'Run it.', signature: 'x' }, null, {
    output_tokens: 1,
  });
  says(`${sessionId}a`, 'I will run it.', null, { output_tokens: 2 });
  says(`${sessionId}a`, toolUse('t1', 'Read', { file_path: 'Makefile' }), null, { output_tokens: 20 });
  result('t1', 'all:');
  says(`${sessionId}a`, toolUse('t2', 'Bash', { command: 'make' }), 'tool_use', { output_tokens: 40 });
  result('t2', 'No rule for target', { is_error: true });
  says(`${sessionId}b`, { type: 'thinking', thinking: 'So.' }, 'end_turn');
  says(`${sessionId}b`, 'A target is missing: naïve ✓.', 'end_turn');
  user('Thanks.');
  says(`${sessionId}c`, 'You are welcome.', 'end_turn');
  return session;
}

/** A UUID of version 7 that was made at this second. */
export function uuidAt(seconds) {
  const hex = (ZERO + seconds * 1000).toString(16).padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}-7000-8000-000000000000`;
}

/** Writes the lines of a Codex session, a second apart. */
export function codexLines(from = 0, about = {}) {
  const lines = [];
  const add = (type, payload) => lines.push({ timestamp: at(from + lines.length), type, payload });
  const event = (type, fields) => add('event_msg', { type, ...fields });
  const item = (type, fields) => add('response_item', { type, ...fields });
  const total = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };
  add('session_meta', {
    id: uuidAt(from),
    cwd: '/home/ann/shop',
    git: { branch: 'fix' },
    model_provider: 'openai',
    ...about,
  });
  return {
    id: uuidAt(from),
    lines,
    add,
    event,
    item,
    total,
    prompt(text) {
      const turn_id = uuidAt(from + lines.length);
      event('task_started', { turn_id });
      item('message', {
        role: 'user',
        content: [{ type: 'input_text', text: '<environment_context>\n</environment_context>' }],
      });
      add('turn_context', { turn_id, model: 'gpt-5' });
      item('message', { role: 'user', content: [{ type: 'input_text', text }] });
      event('user_message', { message: text });
    },
    /** Writes the count twice, as Codex does when its rate limits change. */
    used(input_tokens, output_tokens) {
      const last_token_usage = { input_tokens, cached_input_tokens: 50, output_tokens };
      for (const key in total) total[key] += last_token_usage[key];
      for (const _ of [1, 2])
        event('token_count', { info: { last_token_usage, total_token_usage: { ...total } } });
    },
    answer(text) {
      event('agent_message', { message: text });
      item('message', { role: 'assistant', content: [{ type: 'output_text', text }] });
      this.used(200, 20);
      event('task_complete', { last_agent_message: text });
    },
  };
}

export function codexSession() {
  const session = codexLines();
  session.prompt('Run the tests.');
  session.event('token_count', { info: null });
  session.item('reasoning', {
    summary: [{ type: 'summary_text', text: 'Use npm.' }],
    encrypted_content: 'x',
  });
  session.item('function_call', { call_id: 'c1', name: 'shell', arguments: '{"command":["npm","test"]}' });
  session.item('function_call_output', { call_id: 'c1', output: 'Exit code: 1\nOutput:\n2 failed' });
  session.used(100, 10);
  session.answer('Two tests fail.');
  session.add('compacted', { message: '', replacement_history: [{ type: 'message', role: 'user' }] });
  session.prompt('Thanks.');
  session.answer('You are welcome.');
  return session;
}

export function geminiSession() {
  const tokens = { input: 100, output: 10, cached: 40, thoughts: 5, tool: 0, total: 115 };
  const first = {
    id: 'g1',
    timestamp: at(2),
    type: 'gemini',
    content: 'Let me look.',
    model: 'gemini-2.5-pro',
    tokens: null,
  };
  const response = { functionResponse: { id: 'c1', name: 'glob', response: { output: 'a.ts' } } };
  const toolCalls = [
    {
      id: 'c1',
      name: 'glob',
      args: { pattern: '*' },
      result: [response],
      status: 'success',
      timestamp: at(3),
    },
    {
      id: 'c2',
      name: 'read_file',
      args: {},
      resultDisplay: 'No such file',
      status: 'error',
      timestamp: at(4),
    },
  ];
  return [
    { sessionId: 'gs', projectHash: 'abc', startTime: at(0), lastUpdated: at(0), kind: 'main' },
    {
      $set: {
        messages: [{ id: 'ctx', timestamp: at(0), type: 'user', content: [{ text: '<session_context>…' }] }],
      },
    },
    { id: 'u1', timestamp: at(1), type: 'user', content: [{ text: 'List the files.' }] },
    { $set: { lastUpdated: at(1) } },
    first,
    { ...first, tokens },
    { ...first, tokens, toolCalls },
    { id: 'u2', timestamp: at(4), type: 'user', content: [response] },
    {
      id: 'g2',
      timestamp: at(5),
      type: 'gemini',
      content: 'There is a.ts.',
      model: 'gemini-2.5-pro',
      tokens,
    },
  ];
}
