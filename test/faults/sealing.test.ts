import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { COLUMN_SETS } from '../../dist/event-system/index.js';
import { Check } from '../../dist/store/history/check.js';
import { OLD_STORES } from '../support/old-stores.js';
import { seeded } from '../support/random.js';
import { fixture } from '../support/servers.js';
import { inStore, storedText } from '../support/stored-text.js';
import { contentOf, open, STEPS } from './sealing-script.mjs';

// Each case upgrades a store of format 1, publishes, seals, evicts, merges, erases and expires, with a fault at one commit.
// EVENTAIL_TEST_FAULTS=all runs every kind of fault at every commit. Otherwise it is a tenth, chosen by the number given.

const SCRIPT = fileURLToPath(new URL('./sealing-script.mjs', import.meta.url));
const DUMP = readFileSync(fixture('format-1/store.sql'), 'utf8');
const NO_PRLIMIT = Boolean(spawnSync('prlimit', ['--version']).error) && !process.env.EVENTAIL_TEST_ALL;
const [SQLITE, POSTGRES] = OLD_STORES;
const SEED = process.env.EVENTAIL_TEST_FAULTS || '1';
if (!/^(all|\d{1,7})$/.test(SEED))
  throw new Error(`EVENTAIL_TEST_FAULTS must be "all" or a seed, not "${SEED}".`);

/** Without faults: the content before each step and after the last, and how many commits it takes. */
async function rehearse() {
  const dir = mkdtempSync(`${tmpdir()}/eventail-`);
  new Database(`${dir}/events.db`).exec(DUMP).close();
  let commits = 0;
  const store = await open(`${dir}/events.db`, (commit) => ++commits && commit());
  const states = [await contentOf(store)];
  for (const step of STEPS) {
    await step(store);
    states.push(await contentOf(store));
  }
  await store.close();
  rmSync(dir, { recursive: true });
  return { states, commits };
}

const { states, commits } = await rehearse();

async function opened(name, around = undefined) {
  const store = await open(name, around);
  onTestFinished(() => store.close());
  return store;
}

/** A step that was under way has happened wholly or not at all. */
async function expectWhole(store, done) {
  expect(states.slice(done, done + 2)).toContainEqual(await contentOf(store));
}

async function expectClean(name, store, expected = states.at(-1)) {
  await store.eraser.remover.finish();
  // The first call notes a draft that has lost its server, and the second gives it up.
  await store.seal();
  await store.seal();
  await store.evictor.evict();
  const { catalog } = store.history;
  const { segments } = store.model.eviction;
  expect(segments.length).toBeGreaterThan(0);
  expect(await contentOf(store)).toEqual(expected);
  expect(await new Check(store.history, false).run()).toMatchObject({
    damaged: [],
    rebuilt: { manifests: 0, filters: 0, facts: 0, indexSegments: 0 },
  });
  await store.close();
  expect(await storedText(name)).not.toMatch(/(old|long) secret/);
  const count = async (table) => (await inStore(name, `SELECT 1 FROM ${table}`)).length;
  const ofColdIndex = (2 + COLUMN_SETS.length) * segments.length;
  const blobs = catalog.live.reduce((sum, { blocks }) => sum + 2 + 4 * blocks.length, ofColdIndex);
  expect([await count('$rows'), await count('$blobs')]).toEqual([1, blobs]);
  expect(await contentOf(await opened(name))).toEqual(expected);
}

async function inChild(name, fault, target) {
  const child = spawn(process.execPath, [SCRIPT, name, fault, target, target % 4], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (text) => {
    output += text;
  });
  const [code, signal] = await once(child, 'close');
  expect(fault === 'kill' ? signal : [code, output.includes('full')]).toEqual(
    fault === 'kill' ? 'SIGKILL' : [0, true],
  );
  const done = output.split('done').length - 1;
  const store = await opened(name);
  await expectWhole(store, done);
  for (const step of STEPS.slice(done)) await step(store);
  await expectClean(name, store);
}

/** One commit fails, before it is made or with only its answer lost. The server goes on without a restart. */
async function failing(name, target, isMade) {
  let count = 0;
  const around = async (commit) => {
    if (count++ !== target) return commit();
    if (isMade) await commit();
    throw new Error('The commit failed.');
  };
  const store = await opened(name, around).catch(() => opened(name));
  for (const [done, step] of STEPS.entries()) {
    await step(store).catch(async () => {
      await expectWhole(store, done);
      await step(store);
    });
  }
  expect(count).toBeGreaterThan(target);
  await expectClean(name, store);
}

/** Just before one commit, a second server starts, erases a run of its own choice, and takes the sealing over. */
async function withSecondServer(name, target) {
  let [count, erased] = [0, new Set()];
  let second: Awaited<ReturnType<typeof open>>;
  const first = await opened(name, async (commit) => {
    if (count++ === target) {
      second = await opened(name);
      if (target % 3) {
        erased = new Set((await contentOf(second)).filter(({ runId }) => runId === 'a').map(({ id }) => id));
        await second.deleteRun('a');
      }
      await second.seal();
      if (target % 2) await second.seal();
    }
    return commit();
  });
  for (const step of STEPS) await step(first);
  const expected = states.at(-1).filter(({ id }) => !erased.has(id));
  expect(await contentOf(second)).toEqual(expected);
  await second.close();
  await expectClean(name, first, expected);
}

const FAULTS = [
  ['kill -9', SQLITE, (name, at) => inChild(name, 'kill', at)],
  ['kill -9', POSTGRES, (name, at) => inChild(name, 'kill', at)],
  ['a full disk', [SQLITE[0], NO_PRLIMIT, SQLITE[2]], (name, at) => inChild(name, 'full', at)],
  ['a failed commit', SQLITE, (name, at) => failing(name, at, false)],
  ['a failed commit', POSTGRES, (name, at) => failing(name, at, false)],
  ['a lost answer', SQLITE, (name, at) => failing(name, at, true)],
  ['a lost answer', POSTGRES, (name, at) => failing(name, at, true)],
  ['a second server', POSTGRES, withSecondServer],
];

const random = seeded(Number(SEED));
for (const [fault, [kind, skip, create], run] of FAULTS) {
  const all = Array.from({ length: commits }, (_, at) => at);
  const chosen = SEED === 'all' ? all : random.shuffle(all).slice(0, Math.ceil(commits / 10));
  test.skipIf(skip).each(chosen)(
    `${fault} on ${kind} at commit %i loses, doubles and reorders nothing (EVENTAIL_TEST_FAULTS=${SEED})`,
    async (at) => run(await create(DUMP), at),
  );
}
