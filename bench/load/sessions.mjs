import { randomBytes, randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// Sessions in the form of Claude Code's. What its tools read and write is this project's own source.

const SOURCE = fileURLToPath(new URL('../../src/', import.meta.url));
const TEXT = readdirSync(SOURCE, { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => readFileSync(join(SOURCE, name), 'utf8'))
  .join('\n');

const STEPS = 12;
export const OUTPUT_TOKENS = 200;

/** Writes session files, and counts what they hold. */
export class SessionWriter {
  bytes = 0;
  prompts = 0;
  responses = 0;
  sessions = [];
  #time = Date.UTC(2026, 0, 1);
  #offset = 0;

  constructor(folder) {
    this.folder = folder;
  }

  /** Adds sessions of 1 to 20 prompts, in 8 projects, until all have this many bytes. */
  fill(bytes) {
    while (this.bytes < bytes) {
      const project = `project-${this.sessions.length % 8}`;
      const session = { id: randomUUID(), project, last: null };
      mkdirSync(join(this.folder, project), { recursive: true });
      this.sessions.push(session);
      this.grow(session, 1 + ((this.sessions.length * 7) % 20));
    }
  }

  grow(session, prompts) {
    const lines = [];
    for (let count = 0; count < prompts; count++) this.#turn(session, lines);
    const text = lines.join('');
    appendFileSync(join(this.folder, session.project, `${session.id}.jsonl`), text);
    this.bytes += Buffer.byteLength(text);
  }

  #text(length) {
    this.#offset = (this.#offset + 104_729) % (TEXT.length - 50_000);
    return TEXT.slice(this.#offset, this.#offset + length).toWellFormed();
  }

  /** A prompt, and responses that think, speak and call a tool, each on a line of its own. The last only answers. */
  #turn(session, lines) {
    const add = (type, fields) => {
      const [parentUuid, uuid] = [session.last, randomUUID()];
      session.last = uuid;
      this.#time += 1500;
      const place = {
        cwd: `/home/ann/${session.project}`,
        sessionId: session.id,
        version: '2.1.0',
        gitBranch: 'main',
      };
      const timestamp = new Date(this.#time).toISOString();
      const line = {
        parentUuid,
        isSidechain: false,
        userType: 'external',
        ...place,
        type,
        ...fields,
        uuid,
        timestamp,
      };
      lines.push(`${JSON.stringify(line)}\n`);
    };
    this.prompts++;
    add('user', { message: { role: 'user', content: this.#text(200) } });
    for (let step = 1; step <= STEPS; step++) {
      const [id, stop_reason] = [randomBytes(12).toString('hex'), step === STEPS ? 'end_turn' : 'tool_use'];
      const usage = {
        input_tokens: 4,
        cache_creation_input_tokens: 1500,
        cache_read_input_tokens: 20_000 + step * 1500,
        cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 1500 },
        output_tokens: OUTPUT_TOKENS,
        service_tier: 'standard',
      };
      const say = (block) => {
        const message = {
          id: `msg_${id}`,
          role: 'assistant',
          model: 'claude-sonnet-4-5',
          content: [block],
          stop_reason,
          usage,
        };
        add('assistant', { message, requestId: `req_${id}` });
      };
      this.responses++;
      say({ type: 'thinking', thinking: this.#text(400), signature: randomBytes(600).toString('base64') });
      say({ type: 'text', text: this.#text(step === STEPS ? 1200 : 120) });
      if (step === STEPS) break;
      say({
        type: 'tool_use',
        id: `toolu_${id}`,
        name: 'Bash',
        input: { command: this.#text(step % 4 ? 80 : 1500) },
      });
      // The program keeps a result twice: for the model, and for its own screen.
      const content = this.#text([300, 1000, 3000, 12_000][step % 4]);
      const result = { type: 'tool_result', tool_use_id: `toolu_${id}`, content };
      add('user', {
        message: { role: 'user', content: [result] },
        toolUseResult: { stdout: content, stderr: '' },
      });
    }
  }
}
