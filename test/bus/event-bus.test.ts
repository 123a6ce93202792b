import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { EventBus, FilterMiddleware, LoggingMiddleware } from '../../src/index.js';

test('calls exact handlers before wildcards, synchronously, with a typed payload', () => {
  const bus = new EventBus();
  const calls = [];
  bus.subscribe('*', (event) => calls.push(`* ${event.type}`));
  bus.subscribe('tool_*', (event) => calls.push(`glob ${event.type}`));
  bus.on('tool_call')((event) => calls.push(`exact ${event.payload.toolName}`));
  bus.publish({ type: 'tool_call', details: { tool_name: 'bash' } });
  bus.publish({ type: 'step' });
  expect(calls).toEqual(['exact bash', '* tool_call', 'glob tool_call', '* step']);
});

test('a handler that throws, rejects or unsubscribes costs no other its event', async () => {
  const errors = [];
  const bus = new EventBus({ onHandlerError: (error) => errors.push(error.message) });
  const calls = [];
  const unsubscribe = bus.subscribe('step', () => {
    calls.push('once');
    unsubscribe();
    throw new Error('threw');
  });
  bus.subscribe('step', () => Promise.reject(new Error('rejected')));
  bus.subscribe('step', () => calls.push('always'));
  await bus.publish({ type: 'step' });
  await bus.publish({ type: 'step' });
  expect(calls).toEqual(['once', 'always', 'always']);
  expect(errors).toEqual(['threw', 'rejected', 'rejected']);
});

test('the last middleware added is outermost, and may change the event', async () => {
  const bus = new EventBus();
  const calls = [];
  for (const name of ['inner', 'outer']) {
    bus.use({
      async process(event, next) {
        await tick();
        await next({ ...event, details: { content: `${event.details.content} ${name}` } });
        calls.push(`after ${name}`);
      },
    });
  }
  bus.subscribe('step', (event) => calls.push(event.payload.content));
  await bus.publish({ type: 'step', details: { content: 'via' } });
  expect(calls).toEqual(['via outer inner', 'after inner', 'after outer']);
});

test('waits for an asynchronous layer that an outer one does not wait for', async () => {
  const bus = new EventBus();
  bus.use({ process: (event, next) => tick().then(() => next(event)) });
  bus.use({ process: (event, next) => void next(event) });
  expect(await bus.publish({ type: 'step', id: 'a' })).toMatchObject({ id: 'a' });
});

test.each([
  [() => Promise.reject(new Error('refused')), /refused/],
  [(event, next) => [next(event), next(event)], /at most once/],
  [(event, next) => next({ ...event, details: { step_number: 'x' } }), /step_number/],
])('a middleware that fails rejects the event %#', async (process, message) => {
  await expect(new EventBus().use({ process }).publish({ type: 'step' })).rejects.toThrow(message);
});

test('filters, logs without bodies, and clears', async () => {
  const lines = [];
  const seen = [];
  const bus = new EventBus()
    .use(new FilterMiddleware(new Set(['tool_*'])))
    .use(new LoggingMiddleware((line) => lines.push(line)));
  bus.subscribe('*', (event) => seen.push(event.type));
  expect(
    await bus.publish({
      type: 'step',
      id: 'a',
      timestamp: '2026-01-01T00:00:00Z',
      details: { content: 'private' },
    }),
  ).toBeNull();
  await bus.publish({ type: 'tool_call' });
  bus.clear();
  expect(await bus.publish({ type: 'step' })).not.toBeNull();
  expect(seen).toEqual(['tool_call']);
  expect(lines).toHaveLength(2);
  expect(lines[0]).toBe('2026-01-01T00:00:00.000000Z "step" "a"');
});

test("keeps the differences of a run's monotonic readings", async () => {
  const bus = new EventBus();
  const first = await bus.publish({ type: 'step', timestamp: 387.5 });
  const second = await bus.publish({ type: 'step', timestamp: 389.000001 });
  expect(second.timestamp - first.timestamp).toBe(1_500_001);
  expect(first.timestamp).toBeGreaterThan(1.7e15);
});

test('next never throws into a timer: a late call is reported, and a failure rejects the event', async () => {
  const errors = [];
  const busWith = (process) =>
    new EventBus({ onHandlerError: (error) => errors.push(error.name) }).use({ process });
  expect(
    await busWith((event, next) => void setTimeout(() => next(event))).publish({ type: 'step' }),
  ).toBeNull();
  await expect.poll(() => errors).toEqual(['LateNextError']);
  const spoiling = (event, next) =>
    new Promise((resolve) => setTimeout(() => resolve(next({ ...event, type: '' }))));
  await expect(busWith(spoiling).publish({ type: 'step' })).rejects.toThrow(/needs a "type"/);
});

test("waits for a middleware's promise of another library", async () => {
  const process = (event, next) => {
    const promise = tick().then(() => next(event));
    // biome-ignore lint/suspicious/noThenProperty: a thenable is what is tested
    return { then: (...handlers) => promise.then(...handlers) };
  };
  expect(await new EventBus().use({ process }).publish({ type: 'step' })).toMatchObject({ type: 'step' });
});

test("says so when it is used with another emitter's habits", () => {
  expect(() => new EventBus().on('step', () => {})).toThrow(/subscribe\(type, handler\)/);
  expect(() => new EventBus().use((event, next) => next(event))).toThrow(/process\(event, next\)/);
});
