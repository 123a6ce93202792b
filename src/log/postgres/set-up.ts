import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { FORMAT_VERSION, SECRET_BYTES } from '../log.js';
import { refuse } from './errors.js';

// Blobs are compressed already, so the database need not try.
const CREATE_BLOBS = `
  CREATE TABLE eventail_blobs (id bigint PRIMARY KEY, bytes bytea NOT NULL);
  ALTER TABLE eventail_blobs ALTER bytes SET STORAGE EXTERNAL`;

// Restoring a dump of an earlier format leaves this table in place, with entries that belong to another log.
const CREATE_META = `
  CREATE TABLE IF NOT EXISTS eventail_meta (key bytea PRIMARY KEY, value bytea NOT NULL, expires_at bigint);
  CREATE INDEX IF NOT EXISTS eventail_meta_by_expiry ON eventail_meta (expires_at);
  DELETE FROM eventail_meta`;

// A row lasts about a minute, and compressing it would cost the database more than the rest of its commit.
const STORE_ROWS_PLAIN =
  'ALTER TABLE eventail_rows ALTER header SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL';

// Bytes, not text: the database's encoding may lack characters that events have.
const CREATE = `
  CREATE TABLE eventail_log (
    id text PRIMARY KEY, format integer NOT NULL, last_position bigint NOT NULL, secret bytea, first_format integer);
  CREATE TABLE eventail_rows (position bigint PRIMARY KEY, header bytea NOT NULL, body bytea NOT NULL);
  ${STORE_ROWS_PLAIN};
  ${CREATE_BLOBS};
  ${CREATE_META}`;

// New tables go into the schema of the others, which need not be the first on the search path.
const USE_OWN_SCHEMA = `
  SELECT set_config('search_path', relnamespace::regnamespace::text, true)
    FROM pg_class WHERE oid = 'eventail_log'::regclass`;

// A server of format 1 that is still running would take sealed events for erased ones. The new name makes it fail.
const TO_FORMAT_2 = `
  ALTER TABLE eventail_log ADD COLUMN secret bytea, ADD COLUMN first_format integer;
  ALTER TABLE eventail_entries RENAME TO eventail_rows;
  ${CREATE_BLOBS}`;

// A server of format 2 that is still running would store the late events of erased runs. The new name stops its writes.
const TO_FORMAT_3 = `ALTER TABLE eventail_log RENAME head TO last_position; ${STORE_ROWS_PLAIN}`;

// "named" is the first name on the search path, and "first" is the first of its schemas that the user can use.
const LOCATE = `
  SELECT current_schema() AS first, source = 'client' AS in_url, nspname AS found,
    has_table_privilege(pg_class.oid, 'SELECT') AS readable,
    (parse_ident(substring(setting FROM '^\\s*("(?:[^"]|"")+"|[^,$"\\s][^,"\\s]*)'), false))[1] AS named
  FROM pg_settings
    LEFT JOIN pg_class ON pg_class.oid = to_regclass('eventail_log')
    LEFT JOIN pg_namespace ON pg_namespace.oid = relnamespace
  WHERE name = 'search_path'`;

// Oids differ between a store and its copy, but may be equal in two clusters.
const LOCATION = `
  SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(), 'eventail_log'::regclass::oid)
    AS location`;

/** PostgreSQL would cut a longer name short, and two projects could then meet in one schema. */
const NAME_BYTES = 63;
const NOT_PERMITTED = '42501';

/** What a server knows of a store once it is set up. */
export interface StoreInfo {
  id: string;
  secret: Buffer;
  location: string;
  /** A project's. See `tablesIn`. */
  schema: string | null;
}

const readLog = async (client: pg.Client) => (await client.query('SELECT * FROM eventail_log')).rows[0];

/** Whether the store exists. It belongs in the first schema of the search path, whatever later ones hold. */
async function exists(client: pg.Client): Promise<boolean> {
  const { named, first, found, in_url, readable } = (await client.query(LOCATE)).rows[0];
  // PostgreSQL's default path begins with "$user". Making a schema of that name later must not hide the store.
  if (!named || named === '$user') return Boolean(found);
  if (in_url && named !== first) {
    throw refuse(
      'the first schema on its search path does not exist, or the user lacks USAGE on it. Create it first.',
    );
  }
  if (!found || found === first) return Boolean(found);
  // The release that wrote format 1 joined a store in a later schema, so these may be this server's events.
  if (readable && ((await readLog(client))?.first_format ?? 1) === 1) {
    throw refuse(
      `the schema "${first}" has no store, but "${found}", later on the search path, has one that Eventail 0.1 would have used. ` +
        `Set search_path to "${found}" alone to go on with it, or to "${first}" alone to begin a new one.`,
    );
  }
  return false;
}

/**
 * Makes a project's schema the transaction's search path, and creates it if it is missing. It is named after the schema
 * of the store beside it, since each of a database's stores may have a project of the same name.
 */
async function enterSchema(client: pg.Client, project: string): Promise<string> {
  const { named, first, found } = (await client.query(LOCATE)).rows[0];
  const beside = (named && named !== '$user' ? named : (found ?? first)) ?? 'public';
  const schema = `${beside === 'public' ? 'eventail' : beside}_${project.replaceAll('-', '_')}`;
  if (Buffer.byteLength(schema) > NAME_BYTES)
    throw refuse(`its schema "${schema}" would have too long a name. Shorten the name of the project.`);
  const quoted = pg.escapeIdentifier(schema);
  const { oid } = (await client.query('SELECT to_regnamespace($1) AS oid', [quoted])).rows[0];
  try {
    if (!oid) await client.query(`CREATE SCHEMA ${quoted}`);
  } catch (error) {
    if ((error as pg.DatabaseError).code !== NOT_PERMITTED) throw error;
    throw refuse(
      `the user may not create the schema "${schema}". Create it, or grant CREATE on the database.`,
    );
  }
  await client.query(`SET LOCAL search_path = ${quoted}`);
  return schema;
}

/**
 * Run it in a transaction that no other server's set-up of the same store overlaps.
 * @param mustExist Refuse a store that is missing. The transaction's rollback then removes a schema that was made for it.
 */
export async function setUp(
  client: pg.Client,
  project: string | undefined,
  mustExist: boolean,
): Promise<StoreInfo> {
  const schema = project === undefined ? null : await enterSchema(client, project);
  if (mustExist && !(await exists(client)))
    throw refuse(`the database has no store${project === undefined ? '' : ` of the project "${project}"`}.`);
  const { id, secret } = await setUpTables(client);
  const { location } = (await client.query(LOCATION)).rows[0];
  return { id, secret, location, schema };
}

/** Creates the tables if they are missing, and raises an older format. */
async function setUpTables(client: pg.Client): Promise<{ id: string; secret: Buffer }> {
  const secret = randomBytes(SECRET_BYTES);
  if (!(await exists(client))) {
    await client.query(CREATE);
    const id = randomBytes(4).toString('hex');
    await client.query('INSERT INTO eventail_log VALUES ($1, $2, 0, $3, $2)', [id, FORMAT_VERSION, secret]);
  }
  const log = await readLog(client);
  if (!log?.format) throw refuse('its table eventail_log is empty, or belongs to another program.');
  if (log.format > FORMAT_VERSION) {
    throw refuse(
      `it has format ${log.format}, and this release reads up to ${FORMAT_VERSION}. Upgrade Eventail.`,
    );
  }
  await client.query(USE_OWN_SCHEMA);
  const { meta } = (await client.query("SELECT to_regclass('eventail_meta') AS meta")).rows[0];
  if (!meta || log.format < 3) await client.query(CREATE_META);
  if (log.format === FORMAT_VERSION) return log;
  if (log.format < 2) {
    await client.query(TO_FORMAT_2);
    await client.query('UPDATE eventail_log SET first_format = format, secret = $1', [secret]);
  }
  await client.query(TO_FORMAT_3);
  await client.query('UPDATE eventail_log SET format = $1', [FORMAT_VERSION]);
  return readLog(client);
}
