import Database from 'better-sqlite3';
import { fromBlob, fromPlainBlob } from '../../src/store/history/blob.js';
import { fromFilterBlob } from '../../src/store/history/filter-blobs.js';
import { bytesOnDisk } from './disk.js';
import { sql } from './postgres.js';

/** Runs a statement on a store of either kind. `$blobs` and `$rows` stand for its tables. */
export async function inStore(store, statement) {
  if (store.includes('://')) return sql(store, statement.replace(/\$(blobs|rows)/g, 'eventail_$1'));
  const db = new Database(store);
  try {
    const prepared = db.prepare(statement.replaceAll('$blobs', 'blobs').replaceAll('$rows', 'entries'));
    return prepared.reader ? prepared.all() : prepared.run();
  } finally {
    db.close();
  }
}

/** All that a store holds, with every blob inflated. Of SQLite, also each byte of its files. */
export async function storedText(store) {
  const files = store.includes('://') ? [] : [bytesOnDisk(store)];
  const rows = await inStore(store, 'SELECT header, body FROM $rows');
  const blobs = await inStore(store, 'SELECT id, bytes FROM $blobs');
  const inflated = await Promise.all(
    blobs.map(({ id, bytes }) =>
      fromFilterBlob(id, bytes)
        .catch(() => fromPlainBlob(id, bytes))
        .catch(() => fromBlob(id, bytes)),
    ),
  );
  return [...files, ...rows.flatMap(Object.values), ...inflated].join('\n');
}
