// Fails a quick test that reads dist/, or starts a process, which could read it unseen.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach } from 'vitest';

const DIST = fileURLToPath(new URL('../../dist/', import.meta.url));
const READS = 'access copyFile cp createReadStream exists lstat open opendir readdir readFile stat'.split(
  ' ',
);
const OFFENCES = Symbol.for('eventail.quickGuard');

function inDist(path) {
  const name = path instanceof URL ? fileURLToPath(path) : String(path);
  return (resolve(name) + sep).startsWith(DIST);
}

function forbid(owner, name, offence) {
  if (!owner[name]) return;
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      const found = offence(args[0]);
      if (!found) return Reflect.apply(original, self, args);
      const error = new Error(`A quick test may not ${found}. Name its file *.slow.test.ts.`);
      globalThis[OFFENCES].push(error);
      throw error;
    },
  });
}

// Quick test files share a process, and this module runs again for each.
if (!globalThis[OFFENCES]) {
  globalThis[OFFENCES] = [];
  const reading = (path) => inDist(path) && `read ${path}`;
  for (const name of READS) {
    forbid(fs, name, reading);
    forbid(fs, `${name}Sync`, reading);
    forbid(fs.promises, name, reading);
  }
  // The process that holds a SQLite store's locks loads only the driver.
  const holdsLocks = (options) =>
    options.envPairs?.some((pair) => pair.startsWith('EVENTAIL_SQLITE_DRIVER='));
  const starting = (options) => !holdsLocks(options) && 'start a process';
  forbid(childProcess.ChildProcess.prototype, 'spawn', starting);
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) forbid(childProcess, name, starting);
  syncBuiltinESMExports();
}

/** The code under test may have caught the error, so it is thrown again. */
function failOnOffence() {
  const [first] = globalThis[OFFENCES].splice(0);
  if (first) throw first;
}

afterEach(failOnOffence);
afterAll(failOnOffence);
