import { randomBytes } from 'node:crypto';
import { chmodSync, closeSync, existsSync, mkdirSync, openSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'better-sqlite3';
import { EventailError } from '../core/errors.js';
import { FORMAT_VERSION, SECRET_BYTES } from './log.js';
import { SqliteWiper } from './sqlite-wiper.js';

/** "EVTL". SQLite keeps it in the file's header to tell whose file it is. */
const APPLICATION_ID = 0x4556544c;

// Only a checkpoint can be kept waiting, by a backup that is reading, and the server must not stand still for it.
const SETTINGS = `
  PRAGMA journal_mode = WAL;
  PRAGMA journal_size_limit = ${64 * 1024 * 1024};
  PRAGMA synchronous = FULL;
  PRAGMA fullfsync = ON;
  PRAGMA secure_delete = ON;
  PRAGMA busy_timeout = 10`;

const NOT_BUILT =
  'SQLite is not built for this Node. Allow the install script of better-sqlite3 and run "npm rebuild better-sqlite3", or use --store memory.';

export interface SqliteFile {
  db: Database.Database;
  logId: string;
  secret: Buffer;
  wiper: SqliteWiper;
  close(): void;
}

function refuse(path: string, reason: string): EventailError {
  return new EventailError('STORE_UNAVAILABLE', `Cannot use ${JSON.stringify(path)} as the store: ${reason}`);
}

/** SQLite gives its WAL the mode of the main file. */
function createPrivate(path: string): void {
  // Closing any descriptor of a file drops this process's locks on it, so one that exists is left alone.
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));
}

/** Returns whether the file is still empty. It writes nothing, so a file that is refused stays as it was. */
function checkFormat(db: Database.Database, path: string): boolean {
  const owner = db.pragma('application_id', { simple: true });
  if (owner === 0 && !db.prepare('SELECT 1 FROM sqlite_schema').get()) return true;
  if (owner !== APPLICATION_ID) throw refuse(path, 'it is the SQLite database of another program.');
  const version = db.pragma('user_version', { simple: true }) as number;
  if (version > FORMAT_VERSION) {
    throw refuse(
      path,
      `it has format ${version}, and this release reads up to ${FORMAT_VERSION}. Upgrade Eventail.`,
    );
  }
  return false;
}

/** Locks a file beside the store, so that backups can still read the store. The lock ends with the process. */
function lock(path: string): Database.Database {
  const lockPath = `${realpathSync(path)}-lock`;
  createPrivate(lockPath);
  const db = new Database(lockPath, { timeout: 0 });
  try {
    return db.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    db.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw refuse(path, 'another Eventail server has it open. Stop that one, or share a PostgreSQL store.');
  }
}

function create(db: Database.Database, path: string): void {
  // The empty file may have been made by someone else.
  chmodSync(path, 0o600);
  db.pragma('auto_vacuum = INCREMENTAL');
  db.transaction(() => {
    db.exec(`
      CREATE TABLE log (id TEXT NOT NULL, unwiped INTEGER NOT NULL);
      CREATE TABLE entries (position INTEGER PRIMARY KEY, header TEXT NOT NULL, body TEXT NOT NULL);
      PRAGMA application_id = ${APPLICATION_ID};
      PRAGMA user_version = 1;
    `);
    db.prepare('INSERT INTO log VALUES (?, 0)').run(randomBytes(4).toString('hex'));
  })();
}

function upgrade(db: Database.Database): void {
  if (db.pragma('user_version', { simple: true }) === FORMAT_VERSION) return;
  db.transaction(() => {
    db.exec(`ALTER TABLE log ADD COLUMN secret BLOB; PRAGMA user_version = ${FORMAT_VERSION}`);
    db.prepare('UPDATE log SET secret = ?').run(randomBytes(SECRET_BYTES));
  })();
}

/** Opens or creates a store file for this process alone. */
export function openSqliteFile(path: string): SqliteFile {
  const opened: { close(): unknown }[] = [];
  const close = () => {
    for (const each of opened.splice(0)) each.close();
  };
  try {
    mkdirSync(dirname(path), { recursive: true });
    createPrivate(path);
    // A connection that can write would, on closing, fold another program's WAL into its file.
    if (existsSync(`${realpathSync(path)}-wal`)) {
      const reader = new Database(path, { readonly: true, timeout: 1000 });
      opened.push(reader);
      checkFormat(reader, path);
      close();
    }
    const db = new Database(path, { timeout: 1000 });
    opened.push(db);
    checkFormat(db, path);
    opened.push(lock(path));
    if (checkFormat(db, path)) create(db, path);
    db.exec(SETTINGS);
    upgrade(db);
    const { id: logId, secret } = db.prepare('SELECT * FROM log').get() as { id: string; secret: Buffer };
    const wiper = new SqliteWiper(db, path);
    opened.unshift(wiper);
    return { db, logId, secret, wiper, close };
  } catch (error) {
    close();
    if (error instanceof EventailError) throw error;
    const { message } = error as Error;
    throw refuse(path, /bindings file|NODE_MODULE_VERSION/.test(message) ? NOT_BUILT : `${message}.`);
  }
}
