import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Chat } from '@ai-sdk/react';
import * as ai from 'ai';
import Database from 'better-sqlite3';
import { flush, instrument, tokenResponse, withTurn } from '../../dist/adapters/ai-sdk/index.js';
import { EventailChatTransport, loadMessages } from '../../dist/chat/index.js';
import { createClient } from '../../dist/client/index.js';
import { newStorePath } from '../harness/folder.mjs';
import { atMost, duration, figure, heading, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { embed } from '../servers/embedded.mjs';

const TOKEN = 'a-token-for-the-benchmark';
const HEADERS = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/x-ndjson' };
const PHOTO_BYTES = 100_000;

/** With `wordMs` of 60, no two deltas are joined, which is the worst for the chat. */
const ANSWERS = [
  { name: '300 words, 100 a second', words: 300, wordMs: 10 },
  { name: '150 words, 16 a second', words: 150, wordMs: 60 },
  { name: 'a tool with 5 kB of results, and 50 words', words: 50, wordMs: 10, tool: true },
  { name: 'a photo of 100 kB, and 50 words', words: 50, wordMs: 10, photo: true },
];

const word = () => ` ${Math.floor(Math.random() ** 3 * 50_000).toString(36)}`;
const words = (count) => Array.from({ length: count }, word).join('');

const tools = {
  search: ai.tool({ inputSchema: ai.jsonSchema({ type: 'object' }), execute: async () => words(1200) }),
};

function modelFor({ words, wordMs, tool }) {
  async function* parts(prompt) {
    const calls = tool && prompt.at(-1).role === 'user';
    if (calls) yield { type: 'tool-call', toolCallId: crypto.randomUUID(), toolName: 'search', input: '{}' };
    else {
      yield { type: 'text-start', id: '0' };
      for (let count = 0; count < words; count++)
        yield await sleep(wordMs, { type: 'text-delta', id: '0', delta: word() });
      yield { type: 'text-end', id: '0' };
    }
    const usage = { inputTokens: { total: 50 }, outputTokens: { total: words } };
    yield { type: 'finish', finishReason: { unified: calls ? 'tool-calls' : 'stop' }, usage };
  }
  const doStream = async ({ prompt }) => ({ stream: ReadableStream.from(parts(prompt)) });
  return { specificationVersion: 'v3', provider: 'bench', modelId: 'script', supportedUrls: {}, doStream };
}

function questionFor({ photo }) {
  const parts = [{ type: 'text', text: words(15) }];
  const bytes = Buffer.from(Array.from({ length: photo ? PHOTO_BYTES : 0 }, () => Math.random() * 256));
  if (photo)
    parts.push({
      type: 'file',
      mediaType: 'image/jpeg',
      url: `data:image/jpeg;base64,${bytes.toString('base64')}`,
    });
  return { id: ai.generateId(), role: 'user', parts };
}

/** What the store's tables hold of events. A file's own size moves in whole pages, which is too coarse for a few turns. */
function storedBytes(path) {
  const db = new Database(path, { readonly: true });
  const sum = (bytes, table) => db.prepare(`SELECT total(${bytes}) FROM ${table}`).pluck().get();
  const entries = sum('octet_length(header) + octet_length(body)', 'entries');
  const total = entries + sum('length(bytes)', 'blobs');
  db.close();
  return total;
}

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const open = (store) => embed(ROOT, { store, token: TOKEN, logLevel: 'error' });
const pageOf = async ({ url }, user) =>
  createClient({ url, token: await (await tokenResponse({ labels: { user } })).json() });

/** The bytes that exported events take in a new store, as they are written and once they are sealed. */
async function measure(lines) {
  const path = newStorePath();
  const { server, seal } = await open(path);
  const response = await fetch(`${server.url}/events`, {
    method: 'POST',
    headers: HEADERS,
    body: lines.join('\n'),
  });
  assert.equal((await response.json()).stored, lines.length);
  const written = storedBytes(path);
  await seal();
  const sealed = storedBytes(path);
  assert.ok(sealed < written, 'Nothing was sealed.');
  await server.close();
  return { written, sealed };
}

/** Only first turns: a later one's trace repeats the history, and its chat does not. */
async function play(server, answer, count) {
  const { streamText } = instrument(ai, { url: server.url, token: TOKEN });
  async function work({ messages }, run) {
    const settings = { model: modelFor(answer), tools, stopWhen: ai.stepCountIs(2) };
    return run.send(
      streamText({ ...settings, messages: await ai.convertToModelMessages(messages) }).toUIMessageStream(),
    );
  }
  async function turn(_, index) {
    const labels = { user: `user-${index}` };
    const client = await pageOf(server, labels.user);
    const fetch = (_, { body }) => withTurn(JSON.parse(body), { labels }, work);
    const chat = new Chat({ transport: new EventailChatTransport({ client, fetch }) });
    await chat.sendMessage(questionFor(answer));
    assert.equal(chat.lastMessage.parts.at(-1).text.split(' ').length - 1, answer.words, chat.error);
    await client.close();
  }
  await Promise.all(Array.from({ length: count }, turn));
  assert.ok(await flush());
}

/** How many deltas are joined depends on the machine's load. So both sizes are of copies of the very same events. */
async function bytesOf(answer, count) {
  const { server } = await open('memory');
  await play(server, answer, count);
  const exported = await (await fetch(`${server.url}/events`, { headers: HEADERS })).text();
  await server.close();
  const lines = exported.trim().split('\n');
  return [
    await measure(lines.filter((line) => !JSON.parse(line).type.startsWith('ui_'))),
    await measure(lines),
  ];
}

/** A finished turn's events, with each word as a delta of the chat and of the trace. */
function* eventsOfTurn(runId, wordCount) {
  const [start, opener] = [crypto.randomUUID(), crypto.randomUUID()];
  const base = { runId, threadId: 'long', parentEventId: start };
  const protocol = 'ai-sdk';
  const opens = { chunk: { type: 'text-delta', id: '0' }, field: 'delta' };
  yield { ...base, id: start, parentEventId: null, type: 'run_start', metadata: { user: 'ann' } };
  yield { ...base, type: 'ui_turn', details: { protocol, input: { messages: [questionFor({})] } } };
  yield {
    ...base,
    id: opener,
    type: 'ui_chunks',
    details: { protocol, chunks: [{ type: 'text-start', id: '0' }], opens },
  };
  for (const content of Array.from({ length: wordCount }, word)) {
    yield { ...base, type: 'text_delta', details: { content } };
    yield { ...base, parentEventId: opener, type: 'ui_text', details: { content } };
  }
  yield { ...base, type: 'run_complete' };
}

async function opening(turns, wordCount) {
  const { server, seal } = await open(newStorePath());
  instrument(ai, { url: server.url, token: TOKEN });
  for (let turn = 0; turn < turns; turn++) await server.publish([...eventsOfTurn(`turn-${turn}`, wordCount)]);
  await seal();
  const client = await pageOf(server, 'ann');
  let requests = 0;
  const counting = { query: (...request) => ++requests && client.query(...request) };
  const began = performance.now();
  assert.equal((await loadMessages(counting, 'long')).length, 2 * turns);
  const ms = performance.now() - began;
  await client.close();
  await server.close();
  return [`${turns} turns of ${wordCount} deltas`, duration(ms), ...atMost(requests, 3, whole)];
}

export default async function chat() {
  // Fewer would be too little to seal.
  const count = 20;
  const rows = [];
  for (const answer of ANSWERS) {
    const [trace, both] = await bytesOf(answer, count);
    for (const state of ['written', 'sealed']) {
      const sizes = [trace, both].map((bytes) => `${figure(bytes[state] / count / 1000)} kB`);
      rows.push([answer.name, state, ...sizes, ...atMost(both[state] / trace[state], 2)]);
    }
  }
  heading(
    'Chat',
    `The bytes that a turn takes in the store, over ${count} first turns of the AI SDK. Then, a page loads a long conversation with its scoped token.`,
  );
  table(['turn', 'as', 'its trace', 'with its chat', 'ratio'], rows);
  table(['conversation', 'time', 'requests'], [await opening(200, size(150, 100))]);
}
