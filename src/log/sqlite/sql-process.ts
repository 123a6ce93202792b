import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';

// It ends only with its parent, and then by SIGKILL, since an orderly exit would write to the files.
const SCRIPT = `
  process.title = 'eventail-lock';
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  const Database = require(process.env.EVENTAIL_SQLITE_DRIVER);
  const open = {};
  process.on('message', ({ path, sql }) => {
    let answer = {};
    try {
      if (sql) (open[path] ??= new Database(path, { fileMustExist: true, timeout: 1000 })).exec(sql);
      else open[path] = void open[path]?.close();
    } catch ({ message, code }) {
      answer = { message, code };
    }
    process.send(answer, () => {});
  });`;

interface Answer {
  message?: string;
  code?: string;
}

/** A child process that runs SQL on SQLite files, in the order asked, and keeps each file open until told. */
export class SqlProcess {
  readonly #child: ChildProcess;
  readonly #waiting: ((answer: Answer) => void)[] = [];
  readonly #ended: Promise<void>;
  #failure: Answer | undefined;

  constructor() {
    this.#child = spawn(process.execPath, ['-e', SCRIPT], {
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      detached: true,
      windowsHide: true,
      env: {
        ...process.env,
        // The host's debugger and instrumentation stay out, but Yarn finds packages through this variable.
        NODE_OPTIONS: process.versions.pnp ? process.env.NODE_OPTIONS : undefined,
        ELECTRON_RUN_AS_NODE: '1',
        EVENTAIL_SQLITE_DRIVER: createRequire(import.meta.url).resolve('better-sqlite3'),
      },
    });
    this.#child.on('message', (answer: Answer) => {
      this.#waiting.shift()?.(answer);
      if (this.#waiting.length === 0) this.#keepAlive('unref');
    });
    this.#ended = new Promise((resolve) => {
      const end = (cause: unknown) => {
        this.#failure ??= { message: `the process that holds its locks has ended (${cause})` };
        for (const answer of this.#waiting.splice(0)) answer(this.#failure);
        resolve();
      };
      this.#child.on('error', end).on('exit', (code, signal) => end(signal ?? code));
    });
  }

  get running(): boolean {
    return !this.#failure;
  }

  exec(path: string, sql: string): Promise<void> {
    return this.#ask({ path, sql });
  }

  close(path: string): Promise<void> {
    return this.#ask({ path });
  }

  /** Its locks are free once this resolves. */
  stop(): Promise<void> {
    this.#waiting.push(() => {});
    this.#keepAlive('ref');
    this.#child.kill('SIGKILL');
    return this.#ended;
  }

  async #ask(request: { path: string; sql?: string }): Promise<void> {
    const { message, code } =
      this.#failure ??
      (await new Promise<Answer>((resolve) => {
        this.#waiting.push(resolve);
        this.#keepAlive('ref');
        this.#child.send?.(request, () => {});
      }));
    if (message) throw Object.assign(new Error(message), { code });
  }

  /** An open store keeps its program running only while it waits for an answer. */
  #keepAlive(method: 'ref' | 'unref'): void {
    this.#child[method]();
    this.#child.channel?.[method]();
  }
}
