// Requests to the server's routes for leases, which speak plain JSON.
import { ClientError, fromServer } from '../../client/errors.js';
import { proxyError } from '../../client/http.js';
import { nodeProcess } from '../../core/node-process.js';
import type { Connection } from './connection.js';
import { untraced } from './open-telemetry.js';

interface Request {
  headers: Headers;
  body: string;
  signal: AbortSignal;
}

interface PostOptions<Answer> {
  expected: keyof Answer;
  background?: AbortSignal;
}

interface Reply {
  status: number;
  text: string;
}

/** The server answers within five seconds, also when it has nothing to say. */
const TIMEOUT_MS = 10_000;

async function postByFetch(url: URL, request: Request): Promise<Reply> {
  const response = await fetch(url, { method: 'POST', ...request });
  return { status: response.status, text: await response.text() };
}

/** A `fetch` would keep the process alive until it is answered. This does not. */
function postInBackground(node: NodeJS.Process, url: URL, { headers, body, signal }: Request) {
  const http = node.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
  const { text } = node.getBuiltinModule('node:stream/consumers');
  return new Promise<Reply>((resolve, reject) => {
    http
      .request(url, { method: 'POST', headers: Object.fromEntries(headers), signal })
      .on('socket', (socket) => socket.unref())
      .on('error', reject)
      .on('response', (response) => {
        text(response).then((text) => resolve({ status: response.statusCode as number, text }), reject);
      })
      .end(body);
  });
}

/** Runs a request that ends when `given` is aborted, or when it has taken too long. */
async function inTime(given: AbortSignal | undefined, post: (signal: AbortSignal) => Promise<Reply>) {
  const request = new AbortController();
  const abort = () => request.abort();
  const timer = setTimeout(abort, TIMEOUT_MS);
  timer.unref?.();
  given?.addEventListener('abort', abort);
  try {
    return await post(request.signal);
  } finally {
    clearTimeout(timer);
    given?.removeEventListener('abort', abort);
  }
}

function parse(text: string) {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

export class LeaseRoute {
  /** Once Eventail has answered here, any other answer is a proxy's, standing in during an outage. */
  #proven = false;
  /** Whether only `fetch` reaches the server, as when the application has given it a proxy or a certificate. */
  #needsFetch = false;

  constructor(private readonly connection: Connection) {}

  /** Resolves to an answer that has the key `expected`. With `background`, the process may end while it waits. */
  post<Answer>(path: string, input: object, options: PostOptions<Answer>): Promise<Answer> {
    return this.connection.authorized(() => this.#post(path, input, options));
  }

  async #post<Answer>(path: string, input: object, options: PostOptions<Answer>): Promise<Answer> {
    const url = new URL(path, this.connection.endpoint);
    const { status, text } = await untraced(() =>
      this.#exchange(url, JSON.stringify(input), options.background),
    ).catch((cause) => {
      const message = `Cannot reach ${url.origin}. Check that the server is running there.`;
      throw new ClientError('UNREACHABLE', message, { cause });
    });
    const answer = parse(text);
    if (answer.errors?.[0]?.extensions?.code) throw fromServer(answer.errors);
    if (!(options.expected in answer)) throw proxyError(url, status, this.#proven);
    this.#proven = true;
    return answer;
  }

  async #exchange(url: URL, body: string, background: AbortSignal | undefined): Promise<Reply> {
    const request = { headers: this.connection.headers, body };
    const byFetch = () => inTime(background, (signal) => postByFetch(url, { ...request, signal }));
    const node = nodeProcess();
    if (!background || !node?.getBuiltinModule || this.#needsFetch) return byFetch();
    try {
      return await inTime(background, (signal) => postInBackground(node, url, { ...request, signal }));
    } catch (error) {
      if (this.#proven || background.aborted) throw error;
      const reply = await byFetch();
      this.#needsFetch = true;
      return reply;
    }
  }
}
