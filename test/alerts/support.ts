import { once } from 'node:events';
import { createServer } from 'node:http';
import { Webhook } from 'standardwebhooks';
import { onTestFinished } from 'vitest';
import { query } from '../support/clients.js';

export const SECRET = `whsec_${Buffer.from('a secret that only these tests know').toString('base64')}`;

/**
 * A webhook's receiver on loopback. `requests` has each one with its parsed `message`, and whether the verifier
 * accepted it. `answer` gives a status, or answers by itself and gives nothing.
 */
export async function startReceiver(answer = () => 200) {
  const receiver = {
    answer,
    requests: [],
    /** The messages that were answered with 200. */
    accepted: [],
    url: '',
    async up() {
      await once(server.listen(Number(receiver.url && new URL(receiver.url).port), '127.0.0.1'), 'listening');
      receiver.url = `http://127.0.0.1:${server.address().port}/hooks/T0-private-path`;
    },
    down() {
      server.close();
      server.closeAllConnections();
    },
  };
  const server = createServer(async (request, response) => {
    const chunks = await request.toArray().catch(() => null);
    if (!chunks) return;
    const body = Buffer.concat(chunks).toString();
    const { headers, url } = request;
    const received = { url, headers, body, id: headers['webhook-id'], message: JSON.parse(body) };
    receiver.requests.push(Object.assign(received, { verified: isSigned(received, SECRET) }));
    const status = await receiver.answer(received, response);
    if (status === 200) receiver.accepted.push(received.message);
    if (typeof status === 'number') response.writeHead(status).end();
  });
  await receiver.up();
  onTestFinished(receiver.down);
  return receiver;
}

export function isSigned({ body, headers }, secret) {
  try {
    new Webhook(secret).verify(body, headers);
    return true;
  } catch {
    return false;
  }
}

/** `opened` resolves to what `open` is called with. */
export function gate() {
  let open = (_value) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const notes = (...ids) =>
  ids.map((id) => ({ id, type: 'note', details: { content: `text of ${id}` } }));

export const started = (runId, more = {}) => ({
  id: `${runId}-start`,
  runId,
  type: 'run_start',
  details: { message: `Do ${runId}` },
  ...more,
});

export const ended = (runId, success) => ({
  id: `${runId}-end`,
  runId,
  type: 'run_complete',
  parentEventId: `${runId}-start`,
  details: success ? { success } : { success, error: 'It broke' },
});

export const failedRun = (runId) => [started(runId), ended(runId, false)];

export const FAILED = { filter: { status: ['FAILED'] } };

/** The stored `rule_matched` events in log order, as `rule run`. */
export async function matches(url, headers = {}) {
  const found = [];
  const page = `query ($after: Cursor) {
    events(filter: { types: ["rule_matched"] }, first: 1000, after: $after) { nodes { runId details cursor } }
  }`;
  for (let after = null; ; ) {
    const { nodes } = (await query(url, page, { after }, headers)).events;
    found.push(...nodes.map(({ runId, details }) => `${details.rule} ${runId}`));
    if (nodes.length < 1000) return found;
    after = nodes.at(-1).cursor;
  }
}

export async function consumerAt(url, name, headers = {}) {
  const document = `{ consumers {
    name kind waiting waitingSince isHeld failures retryAt lastError missedAt setAside
    setAsideEvents { cursor reason event { id } }
  } }`;
  return (await query(url, document, {}, headers)).consumers.find((each) => each.name === name);
}
