import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';

// It ends only with its parent, and then by SIGKILL, since an orderly exit would write to the files.
const SCRIPT = `
  process.title = 'eventail-lock';
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  const Database = require(process.env.EVENTAIL_SQLITE_DRIVER);
  const open = new Map();
  process.on('message', ({ connection, path, readonly, sql }) => {
    let answer = {};
    try {
      if (sql && !open.has(connection))
        open.set(connection, new Database(path, { fileMustExist: true, timeout: 0, readonly }));
      if (sql) open.get(connection).exec(sql);
      else open.get(connection)?.close();
      if (!sql) open.delete(connection);
    } catch ({ message, code }) {
      answer = { message, code };
    }
    process.send(answer, () => {});
  });`;

interface Answer {
  message?: string;
  code?: string;
}

/** A connection in the child process. The first statement opens it. */
export interface RemoteConnection {
  /** Its id. */
  connection: string;
  path: string;
  readonly: boolean;
}

/**
 * A child process that runs SQL on SQLite files, in the order asked, and keeps each connection open until told.
 * All the stores of a process share one. SQLite keeps the locks of its connections apart, as if each had a process.
 */
export class SqlProcess {
  static #shared: SqlProcess | undefined;
  #users = 0;
  readonly #child: ChildProcess;
  readonly #waiting: ((answer: Answer) => void)[] = [];
  readonly #ended: Promise<void>;
  #failure: Answer | undefined;

  private constructor() {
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

  /** Whoever takes it must release it, once. */
  static take(): SqlProcess {
    if (!SqlProcess.#shared?.running) SqlProcess.#shared = new SqlProcess();
    SqlProcess.#shared.#users++;
    return SqlProcess.#shared;
  }

  get running(): boolean {
    return !this.#failure;
  }

  exec(connection: RemoteConnection, sql: string): Promise<void> {
    return this.#ask({ ...connection, sql });
  }

  close(connection: RemoteConnection): Promise<void> {
    return this.#ask(connection);
  }

  /** Closes a user's connections, in this order. Their locks are free once this resolves. */
  async release(connections: readonly RemoteConnection[]): Promise<void> {
    if (this.#users > 1) await Promise.allSettled(connections.map((each) => this.close(each)));
    if (--this.#users > 0) return;
    if (SqlProcess.#shared === this) SqlProcess.#shared = undefined;
    this.#waiting.push(() => {});
    this.#keepAlive('ref');
    this.#child.kill('SIGKILL');
    return this.#ended;
  }

  async #ask(request: RemoteConnection & { sql?: string }): Promise<void> {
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
