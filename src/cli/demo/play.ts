import { randomUUID } from 'node:crypto';
import type { EventInput } from '../../events/event.js';
import type { EventailServer } from '../../server/server.js';
import { Clock } from './clock.js';
import { CONVERSATIONS, RELEASES, USERS } from './script.js';
import { between, type Fate, type Setting, SimulatedRun } from './simulated-run.js';

// Nothing here is real: no model is called, and the users, tokens and failures are made up.

/** The demo begins with a past, so that the overview has something to chart. */
const PAST = { conversations: 90, ms: 40 * 60_000 };
const oneOf = <Item>(items: readonly Item[]) => items[Math.floor(Math.random() * items.length)] as Item;

/** @param number Counts the conversations. Every so often one loops, so that a loop is always there to be found. */
async function converse(number: number, clock: Clock, publish: Setting['publish']): Promise<void> {
  const version = RELEASES[number % RELEASES.length] as Setting['version'];
  const setting = {
    threadId: `chat-${randomUUID().slice(0, 8)}`,
    user: oneOf(USERS),
    version,
    clock,
    publish,
  };
  const messages: ConstructorParameters<typeof SimulatedRun>[2] = [];
  for (const exchange of CONVERSATIONS[number % CONVERSATIONS.length] ?? []) {
    const unlucky = Math.random() < version.trouble;
    const fate: Fate = number % 14 === 5 ? 'loops' : unlucky ? 'is rate-limited' : 'answers';
    const run = new SimulatedRun(setting, 'demo-assistant', messages);
    const answered = await run.play(exchange, fate);
    await clock.wait(between(800, 2000));
    if (!answered) return;
    if (Math.random() < 0.6) await run.score(Math.random() > 2 * version.trouble);
  }
}

/** Publishes the conversations of simulated agents until the returned function is called. */
export function playDemo(server: EventailServer): () => void {
  const stop = new AbortController();
  const play = async () => {
    const past: EventInput[] = [];
    for (let number = 0; number < PAST.conversations; number++) {
      const clock = new Clock(stop.signal, Date.now() - between(60_000, PAST.ms));
      await converse(number, clock, async (event) => past.push(event));
    }
    while (past.length > 0 && !stop.signal.aborted) await server.publish(past.splice(0, 1000));
    for (let number = 0; ; number++)
      await converse(number, new Clock(stop.signal), (event) => server.publish([event]));
  };
  play().catch((error) => {
    if (!stop.signal.aborted) console.error(`The demo stopped: ${error.message}`);
  });
  return () => stop.abort();
}
