import assert from 'node:assert/strict';
import { median, timed } from '../harness/measure.mjs';
import { RELEASE } from '../harness/released.mjs';
import { atLeast, duration, heading, megabytes, reported, table, whole } from '../harness/report.mjs';
import { size } from '../harness/settings.mjs';
import { commonWords, RARE_PHRASES } from '../load/conversations.mjs';
import { graphql } from '../load/http.mjs';
import { serve } from './history/measures.mjs';
import { monthOf } from './history/month.mjs';

const PAGE = 50;
/** The newest page of each list. Both stores have the same text, so what these select is the same. */
const LISTS = {
  events: `query ($text: String) { events(filter: { text: $text }, last: ${PAGE}) { nodes { type } } }`,
  runs: `query ($text: String) { runs(filter: { search: $text }, first: ${PAGE}) { nodes { title } } }`,
};

/** A server remembers where a text is, so each round has its own. */
const PHRASES = {
  'a rare word': (round) => (round === 0 ? RARE_PHRASES.rareWord : `order QK-${7919 * round} is late`),
  'five common words': (round) => commonWords(25 + 5 * round, 5),
  'three common words': (round) => commonWords(25 + 3 * round, 3),
  'two common words': (round) => commonWords(25 + 2 * round, 2),
  'one common word': (round) => commonWords(25 + round, 1),
};

const BY_USER = `query ($since: DateTime) {
  runStatsBy(filter: { since: $since }, labels: ["user"]) { labels stats { count usage { totalTokens cost } } }
}`;

/** Each contender's time for one query. Their answers must be equal. */
async function ask(contenders, query, variablesOf) {
  const [times, answers] = [[], []];
  for (const contender of contenders) {
    const variables = JSON.stringify(variablesOf(contender));
    times.push(await timed(async () => answers.push(await graphql(contender.server, query, variables))));
  }
  assert.deepEqual(answers[0], answers[1]);
  return times;
}

/** Each contender's median time over some rounds. */
async function inRounds(rounds, measure) {
  const samples = [];
  for (let round = 0; round < size(rounds, 1); round++) samples.push(await measure(round));
  return [0, 1].map((side) => median(samples.map((times) => times[side])));
}

function row(name, [ours, theirs], target) {
  const ratio = theirs / ours;
  return [name, duration(ours), duration(theirs), ...(target ? atLeast(ratio, target) : reported(ratio))];
}

async function statistics(contenders) {
  const once = () => ask(contenders, BY_USER, ({ since }) => ({ since }));
  return [
    row('runs by user over 30 days: the first time after a start', await once()),
    row('runs by user over 30 days', await inRounds(9, once), 3),
  ];
}

async function searches(contenders, list) {
  const search = (text) => ask(contenders, LISTS[list], () => ({ text }));
  const rows = [row(`${list}: the first search after a start`, await search(RARE_PHRASES.commonWords))];
  let slowest = [0, 0];
  for (const [name, phraseOf] of Object.entries(PHRASES)) {
    const times = await inRounds(3, (round) => search(phraseOf(round)));
    rows.push(row(`${list} with ${name}`, times));
    slowest = slowest.map((ms, side) => Math.max(ms, times[side]));
  }
  return [...rows, row(`**${list}: each one's slowest kind of phrase**`, slowest, 10)];
}

export default async function longQueries() {
  const events = Number(process.env.BENCH_EVENTS ?? size(10_000_000, 150_000));
  const stores = [await monthOf(events, false), await monthOf(events, true)];
  const rows = [];
  for (const measure of [statistics, ...Object.keys(LISTS).map((list) => (each) => searches(each, list))]) {
    const contenders = [];
    for (const [side, store] of stores.entries()) {
      const server = await serve(store.path, { released: side === 1, label: 'long-queries' });
      await server.call('settle');
      contenders.push({ ...store, server });
    }
    rows.push(...(await measure(contenders)));
    for (const { server } of contenders) await server.stop();
  }
  const disks = stores.map(({ disk }) => megabytes(disk));
  heading(
    `Searches and statistics among ${whole(stores[0].events)} events`,
    `A month of streamed conversations, in ${disks[0]} (${RELEASE}: ${disks[1]}). A search asks for the newest ${PAGE} matches.`,
  );
  table(['query', 'Eventail', RELEASE, 'faster by'], rows);
}
