import { join } from 'node:path';
import Database from 'better-sqlite3';
import pg from 'pg';
import { createDatabase, NO_POSTGRES } from './postgres.js';
import { tempDir } from './servers.js';

async function inSqlite(dump) {
  const path = join(tempDir(), 'events.db');
  new Database(path).exec(dump).close();
  return path;
}

export async function inPostgres(dump) {
  const url = await createDatabase();
  const db = new Database(':memory:').exec(dump);
  const entries = db.prepare('SELECT * FROM entries ORDER BY position').all();
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`BEGIN;
    CREATE TABLE eventail_log (id text PRIMARY KEY, format integer NOT NULL, head bigint NOT NULL);
    CREATE TABLE eventail_entries (position bigint PRIMARY KEY, header bytea NOT NULL, body bytea NOT NULL)`);
  const id = db.prepare('SELECT id FROM log').pluck().get();
  await client.query('INSERT INTO eventail_log VALUES ($1, 1, $2)', [id, entries.at(-1).position]);
  for (const { position, header, body } of entries) {
    await client.query('INSERT INTO eventail_entries VALUES ($1, $2, $3)', [
      position,
      Buffer.from(header),
      Buffer.from(body),
    ]);
  }
  await client.query('COMMIT');
  await client.end();
  db.close();
  return url;
}

/** For each back end: its name, whether to skip it, and a function that makes a store of format 1 from a SQLite dump. */
export const OLD_STORES = [
  ['SQLite', false, inSqlite],
  ['PostgreSQL', NO_POSTGRES, inPostgres],
];
