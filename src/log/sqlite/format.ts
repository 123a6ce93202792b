import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync } from 'node:fs';
import Database from 'better-sqlite3';
import { FORMAT_VERSION, SECRET_BYTES } from '../log.js';

/** "EVTL". SQLite keeps it in the file's header to tell whose file it is. */
const APPLICATION_ID = 0x4556544c;
const INCREMENTAL = 2;

const FORMAT_1 = `
  CREATE TABLE log (id TEXT NOT NULL, unwiped INTEGER NOT NULL);
  CREATE TABLE entries (position INTEGER PRIMARY KEY, header TEXT NOT NULL, body TEXT NOT NULL)`;

const META = `
  CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires_at INTEGER) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS meta_by_expiry ON meta (expires_at)`;

const COLUMNS = `
  SELECT group_concat(c.name, ' ' ORDER BY t.name, c.cid) FROM sqlite_schema t, pragma_table_info(t.name) c
  WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*'`;

/** The output of `sqlite3 .dump` leaves out the owner and the format, so a store made from it is known by its columns. */
const DUMPED_FORMATS: Record<string, number> = {
  'position header body id unwiped': 1,
  'id bytes position header body id unwiped secret': 2,
  'id bytes position header body id unwiped secret key value expires_at': 3,
};

/** The store's format, or 0 if the file is still empty. It throws if the file is not one that this release can use. */
function readFormat(db: Database.Database): number {
  const owner = db.pragma('application_id', { simple: true });
  if (owner === 0 && !db.prepare('SELECT 1 FROM sqlite_schema').get()) return 0;
  let format: number | undefined;
  if (owner === APPLICATION_ID) format = db.pragma('user_version', { simple: true }) as number;
  else if (owner === 0) format = DUMPED_FORMATS[db.prepare(COLUMNS).pluck().get() as string];
  if (!format) throw new Error('it is the SQLite database of another program');
  if (format > FORMAT_VERSION) {
    throw new Error(
      `it has format ${format}, and this release reads up to ${FORMAT_VERSION}. Upgrade Eventail`,
    );
  }
  return format;
}

/** It writes nothing, so a file that is refused stays as it was. */
export function checkFormat(path: string): void {
  // A connection that can write would, on closing, fold another program's WAL into its file.
  const db = new Database(path, { readonly: existsSync(`${path}-wal`), timeout: 0 });
  try {
    readFormat(db);
  } finally {
    db.close();
  }
}

/** Makes an empty file, an older store or a restored copy into a store of the current format. Hold the lock first. */
export function setUp(db: Database.Database): void {
  const format = readFormat(db);
  // The empty file may have been made by someone else.
  if (format === 0) chmodSync(db.name, 0o600);
  const mode = () => db.pragma('auto_vacuum', { simple: true });
  // This lets the file shrink, and makes SQLite keep the map of pages that the wiper reads.
  if (mode() !== INCREMENTAL) db.pragma('auto_vacuum = INCREMENTAL');
  // A file that already has tables gets the map only by being written anew.
  if (mode() !== INCREMENTAL) db.exec('VACUUM');
  // Free pages that another program left may hold old text.
  if (db.pragma('freelist_count', { simple: true })) db.exec('PRAGMA incremental_vacuum');
  const hasMeta = db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'meta'").get();
  if (hasMeta && db.pragma('user_version', { simple: true }) === FORMAT_VERSION) return;
  db.transaction(() => {
    if (format < 1) {
      db.exec(FORMAT_1).prepare('INSERT INTO log VALUES (?, 0)').run(randomBytes(4).toString('hex'));
    }
    if (format < 2) {
      db.exec('ALTER TABLE log ADD COLUMN secret BLOB');
      db.exec('CREATE TABLE blobs (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL)');
      db.prepare('UPDATE log SET secret = ?').run(randomBytes(SECRET_BYTES));
    }
    db.exec(META);
    db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}`);
  })();
}
