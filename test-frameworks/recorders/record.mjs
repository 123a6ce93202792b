// node record.mjs NAME runs one producer against the mock model, and saves what it exports in test/fixtures/recordings.
// The producer gets an empty home, a dummy key and two addresses on loopback, and nothing else of this environment.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import messages from 'otlp-messages/build/src/generated/root.js';
import { startModel } from '../support/mock-model.mjs';

const program = (file) => join(import.meta.dirname, file);
const COMMANDS = {
  'claude-code': [process.execPath, program('claude-code.mjs')],
  'claude-code-logs': [process.execPath, program('claude-code.mjs'), 'logs only'],
  genkit: [process.execPath, program('genkit.mjs')],
  laminar: [process.execPath, program('laminar.mjs')],
  litellm: [process.env.PYTHON ?? 'python3', program('litellm_agent.py')],
  livekit: [process.execPath, program('livekit.mjs')],
};

/** Attributes that describe the machine, or lines of its code. */
const OF_MACHINE = /^(?:host|os|process|code)\.|^exception\.stacktrace$/;
const IDS = ['traceId', 'spanId', 'parentSpanId'];

function fromProtobuf(body) {
  const { ExportTraceServiceRequest: Request } = messages.opentelemetry.proto.collector.trace.v1;
  const plain = JSON.stringify(Request.toObject(Request.decode(body), { longs: String, bytes: String }));
  return JSON.parse(plain, (key, value) =>
    IDS.includes(key) ? Buffer.from(value, 'base64').toString('hex') : value,
  );
}

function withoutMachine(key, value) {
  return key === 'attributes' ? value.filter((attribute) => !OF_MACHINE.test(attribute.key)) : value;
}

const name = process.argv[2];
if (!COMMANDS[name]) throw new Error(`Name one of: ${Object.keys(COMMANDS).join(', ')}.`);

const requests = { traces: [], logs: [] };
const collector = createServer(async (request, response) => {
  const sent = await buffer(request);
  const body = request.headers['content-encoding'] === 'gzip' ? gunzipSync(sent) : sent;
  const isJson = request.headers['content-type']?.includes('json');
  requests[request.url.split('/').at(-1)]?.push(isJson ? JSON.parse(body) : fromProtobuf(body));
  response.end(isJson ? '{}' : '');
});
await once(collector.listen(0, '127.0.0.1'), 'listening');
const model = await startModel();
const home = mkdtempSync(join(tmpdir(), 'recording-'));

const [command, ...args] = COMMANDS[name];
const child = spawn(command, args, {
  cwd: home,
  stdio: 'inherit',
  env: {
    PATH: process.env.PATH,
    HOME: home,
    XDG_CONFIG_HOME: home,
    OPENAI_API_KEY: 'none',
    OPENAI_BASE_URL: model.url,
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
  },
});
const [code] = await once(child, 'exit');
model.close();
collector.close();
rmSync(home, { recursive: true });
if (code !== 0) throw new Error(`${name} ended with ${code}.`);

for (const [signal, bodies] of Object.entries(requests)) {
  if (bodies.length === 0) continue;
  const lines = bodies.map((body) => `${JSON.stringify(body, withoutMachine)}\n`).join('');
  const text = lines.replaceAll(home, '/home/user').replaceAll(process.execPath, 'node');
  writeFileSync(program(`../../test/fixtures/recordings/${name}.${signal}.jsonl`), text);
}
