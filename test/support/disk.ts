import { existsSync, readFileSync } from 'node:fs';

/** A SQLite store's file and WAL, as someone who searches the disk would see them. */
export function bytesOnDisk(path) {
  return Buffer.concat([path, `${path}-wal`].filter(existsSync).map((file) => readFileSync(file)));
}
