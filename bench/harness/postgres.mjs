import { randomUUID } from 'node:crypto';
import pg from 'pg';

/** The URL of a PostgreSQL user who may create databases. Without it, what needs PostgreSQL is left out. */
export const POSTGRES = process.env.BENCH_POSTGRES;

export async function connect(url) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return client;
}

/** Runs `work` with the URL of a new database, which is dropped afterwards. */
export async function withDatabase(work) {
  const admin = await connect(POSTGRES);
  const name = `bench_${randomUUID().slice(0, 8)}`;
  await admin.query(`CREATE DATABASE ${name}`);
  try {
    return await work(Object.assign(new URL(POSTGRES), { pathname: name }).href);
  } finally {
    await admin.query(`DROP DATABASE ${name} WITH (FORCE)`);
    await admin.end();
  }
}
