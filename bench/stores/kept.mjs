import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { newStorePath } from '../harness/folder.mjs';

/**
 * A store that `fill(path)` makes, with what that returns. If `BENCH_KEEP` names a folder, the store stays there under
 * its name, and later runs use it again.
 */
export async function keptStore(name, fill) {
  if (!process.env.BENCH_KEEP) {
    const path = newStorePath();
    return { path, ...(await fill(path)) };
  }
  const folder = resolve(process.env.BENCH_KEEP, name);
  const [path, note] = [join(folder, 'eventail.db'), join(folder, 'filled.json')];
  if (!existsSync(note)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    writeFileSync(note, JSON.stringify(await fill(path)));
  }
  return { path, ...JSON.parse(readFileSync(note, 'utf8')) };
}
