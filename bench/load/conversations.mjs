import { randomBytes, randomUUID } from 'node:crypto';

// Chat agents as they really are: each turn is a run with a hex trace id and labels, whose prompt repeats the
// whole conversation, and whose answer is streamed. The words are made up, and as uneven in frequency as real ones.

let state = 1;
function random() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return state / 2 ** 32;
}

const LETTERS =
  'eeeeeeeeeeeetttttttttaaaaaaaaooooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvk';
const VOCABULARY = Array.from({ length: 30_000 }, (_, rank) =>
  Array.from(
    { length: 2 + Math.floor(Math.log10(rank + 1) + random() * 4) },
    () => LETTERS[Math.floor(random() * LETTERS.length)],
  ).join(''),
);

/** So many frequent words in a row, from a rank on. */
export const commonWords = (rank, count) => VOCABULARY.slice(rank, rank + count).join(' ');

/** A phrase with a word that is in no other text, and one of frequent words in an order that no other text has. */
export const RARE_PHRASES = {
  rareWord: 'order ZX-48151 is late',
  commonWords: commonWords(20, 5),
};

export function prose(characters) {
  let text = '';
  while (text.length < characters)
    text += VOCABULARY[Math.floor(VOCABULARY.length ** random()) - 1] + (random() < 0.07 ? '.\n' : ' ');
  return text;
}

const SYSTEM = { role: 'system', content: prose(6000) };
const hex = (bytes) => randomBytes(bytes).toString('hex');

/** The events of a turn that are no deltas. */
export const OTHER_EVENTS = 6;

/** Yields each turn's events. `says` is added to the question of the last turn. */
function* conversation(turns, deltas, says) {
  const threadId = randomUUID();
  const metadata = { user: `user-${Math.floor(random() * 5000)}`, environment: 'prod', release: '1.4.0' };
  const messages = [SYSTEM];
  for (let turn = 1; turn <= turns; turn++) {
    const runId = hex(16);
    const event = (type, parent, details) => ({
      id: randomUUID(),
      type,
      runId,
      threadId,
      agentName: 'assistant',
      parentEventId: parent?.id,
      details,
    });
    const [question, result, answer] = [prose(300) + (turn === turns ? says : ''), prose(1000), prose(1200)];
    const start = { ...event('agent_start', null, { message: question }), metadata };
    const tool = { tool_name: `tool_${Math.floor(random() * 20)}`, call_id: `call_${hex(12)}` };
    const call = event('tool_call', start, { ...tool, arguments: { query: question.slice(0, 60) } });
    messages.push({ role: 'user', content: question }, { role: 'tool', content: result });
    const request = event('model_request', start, { model: 'large', messages: [...messages] });
    const step = Math.ceil(answer.length / deltas);
    const usage = { input_tokens: 1500 + turn * 600, output_tokens: 300 };
    yield [
      start,
      call,
      event('tool_result', call, { ...tool, result }),
      request,
      ...Array.from({ length: deltas }, (_, at) =>
        event('text_delta', request, { content: answer.slice(at * step, (at + 1) * step) }),
      ),
      event('model_response', request, { model: 'large', content: answer, ...usage }),
      event('agent_end', start, { success: true }),
    ];
    messages.push({ role: 'assistant', content: answer });
  }
}

/**
 * Yields the events of `count` conversations, `atOnce` of which take turns. With `rare`, the first one says the rare phrases.
 * With `during`, two times in epoch milliseconds, the events are spread evenly between those.
 */
export function* conversations({ count, turns = 30, deltas = 0, atOnce = 20, rare = true, during }) {
  let made = 0;
  const total = count * turns * (deltas + OTHER_EVENTS);
  const stamped = (event) =>
    during
      ? { ...event, timestamp: Math.round(during[0] + ((during[1] - during[0]) * made++) / total) }
      : event;
  for (let begun = 0; begun < count; begun += atOnce) {
    const going = Array.from({ length: Math.min(atOnce, count - begun) }, (_, at) =>
      conversation(turns, deltas, rare && begun + at === 0 ? Object.values(RARE_PHRASES).join('. ') : ''),
    );
    for (let turn = 0; turn < turns; turn++) {
      const lists = going.map((each) => each.next().value);
      for (let at = 0; at < lists[0].length; at++) for (const list of lists) yield stamped(list[at]);
    }
  }
}
