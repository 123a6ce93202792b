import { hash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

/** How much of a file the server has acknowledged. */
export interface Checkpoint {
  bytes: number;
  modifiedMs: number;
  /** A hash of the last of those bytes, to tell a file that has grown from one that was written anew. */
  tail: string;
  /** When it was read. A session that stays quiet for long enough after that may still give the end of a run. */
  readMs: number;
}

/** Where `--follow` has got to in the files of one path, for one store. Losing it costs only the time to read them again. */
export class Checkpoints extends Map<string, Checkpoint> {
  readonly #file: string;

  constructor(
    readonly storeId: string | undefined,
    followedPath: string,
  ) {
    super();
    const folder = process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state');
    const name = hash('sha256', `${storeId} ${followedPath}`).slice(0, 32);
    this.#file = join(folder, 'eventail', `follow-${name}.json`);
    try {
      for (const [path, checkpoint] of JSON.parse(readFileSync(this.#file, 'utf8')))
        this.set(path, checkpoint);
    } catch {
      // This is the first time.
    }
  }

  save(): void {
    const draft = `${this.#file}.${process.pid}`;
    mkdirSync(dirname(draft), { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify([...this]), { mode: 0o600 });
    renameSync(draft, this.#file);
  }
}
