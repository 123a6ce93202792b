import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { enqueue } from '../../src/core/scheduler.js';
import { acceptFirst } from '../../src/server/accept-first.js';

const COUNT = 60;

/** A server that has `COUNT` connections waiting to be accepted, each of which has sent a request. */
async function afterBurst(burstMs, { hangUp = false } = {}) {
  const server = createServer();
  const seen = { accepted: 0, acceptedAtRequests: [], bodies: [] };
  const handle = async (request, response) => {
    seen.acceptedAtRequests.push(seen.accepted);
    seen.bodies.push(await text(request));
    response.end();
  };
  server.on('connection', () => seen.accepted++).on('request', acceptFirst(server, handle, burstMs));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  // All of them connect within this turn, so the kernel has them queued before the first is accepted.
  for (let n = 0; n < COUNT; n++) {
    const socket = connect(server.address().port, '127.0.0.1').on('error', () => {});
    socket[hangUp ? 'end' : 'write']('POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\nhi');
    onTestFinished(() => socket.destroy());
  }
  return seen;
}

const allRead = (seen) => vi.waitFor(() => expect(seen.bodies).toEqual(Array(COUNT).fill('hi')), 10_000);

test('a burst of connections is accepted before any request is handled', async () => {
  const seen = await afterBurst(Infinity);
  await allRead(seen);
  expect(seen.acceptedAtRequests).toEqual(Array(COUNT).fill(COUNT));
});

/** Keeps the scheduler busy until all connections are accepted. Resolves with the number of turns that it got meanwhile. */
function turnsOfWork(seen) {
  return new Promise((resolve) => {
    const turns = new Set();
    const step = () => {
      turns.add(seen.accepted);
      if (seen.accepted < COUNT) enqueue('background', step);
      else resolve(turns.size);
    };
    enqueue('background', step);
  });
}

test('scheduled work waits for a burst too', async () => {
  expect(await turnsOfWork(await afterBurst(Infinity))).toBeLessThan(5);
});

test('requests and scheduled work go on during a burst that lasts too long', async () => {
  const seen = await afterBurst(0);
  expect(await turnsOfWork(seen)).toBeGreaterThan(COUNT / 4);
  await allRead(seen);
  expect(seen.acceptedAtRequests[0]).toBeLessThan(COUNT);
});

test('the request of a client that hangs up during a burst is still read', async () => {
  await allRead(await afterBurst(Infinity, { hangUp: true }));
});
