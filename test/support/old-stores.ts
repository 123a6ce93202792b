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

/** Gives the tables of format 1 the shape of format 2, and copies what that adds. */
async function addFormat2(client, db) {
  await client.query(`
    ALTER TABLE eventail_log ADD COLUMN secret bytea, ADD COLUMN first_format integer;
    ALTER TABLE eventail_entries RENAME TO eventail_rows;
    CREATE TABLE eventail_blobs (id bigint PRIMARY KEY, bytes bytea NOT NULL)`);
  const secret = db.prepare('SELECT secret FROM log').pluck().get();
  await client.query('UPDATE eventail_log SET format = 2, first_format = 2, secret = $1', [secret]);
  for (const blob of db.prepare('SELECT id, bytes FROM blobs').raw().all())
    await client.query('INSERT INTO eventail_blobs VALUES ($1, $2)', blob);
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
  if (db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'blobs'").get()) await addFormat2(client, db);
  await client.query('COMMIT');
  await client.end();
  db.close();
  return url;
}

/** For each back end: its name, whether to skip it, and a function that makes a store of format 1 or 2 from a SQLite dump. */
export const OLD_STORES = [
  ['SQLite', false, inSqlite],
  ['PostgreSQL', NO_POSTGRES, inPostgres],
];
