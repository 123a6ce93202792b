import { onTestFinished } from 'vitest';
import { EventBus } from '../../src/bus/event-bus.js';
import { compileSearch } from '../../src/conventions/index.js';
import { DEFAULT_LIMITS as limits } from '../../src/core/limits.js';
import { Feeds } from '../../src/live/feeds.js';
import { Hub } from '../../src/live/hub.js';
import { MemoryLog } from '../../src/log/memory-log.js';
import { Store } from '../../src/store/store.js';

/** A hub on a memory store, with sinks that a test can fill and drain. */
export async function openHub() {
  const log = new MemoryLog();
  const store = await Store.open({ log, bus: new EventBus(), limits, onMiddlewareError() {} });
  const feeds = new Feeds(store);
  const hub = new Hub(store, feeds);
  const counts = { renders: 0, published: 0 };
  onTestFinished(async () => {
    hub.close();
    feeds.close();
    await store.close();
  });

  const open = (topic, key, show) => {
    const sink = {
      got: [],
      cursors: [],
      full: false,
      drain() {},
      drained: () => new Promise((resolve) => Object.assign(sink, { drain: resolve })),
      send: ({ results }) => sink.got.push(...results),
      progress: (cursor) => sink.cursors.push(cursor),
      fail: (error) => sink.got.push(error.code),
    };
    const render = (item) => {
      counts.renders++;
      return show(item);
    };
    const stop = hub.subscribe({
      topic: { after: null, from: 'NOW', ...topic },
      key,
      render,
      cursors: store.cursors.for(topic.grant),
      sink,
    });
    onTestFinished(stop);
    return Object.assign(sink, { stop });
  };
  /** Its results are the events' ids. */
  const subscribe = (filter = {}, more = {}) =>
    open(
      { kind: 'events', filter: compileSearch(filter), withBodies: true, ...more },
      JSON.stringify(filter),
      ({ id }) => id,
    );
  /** Its results read "id status eventCount". */
  const followRuns = (filter = {}) =>
    open(
      {
        kind: 'states',
        watch: (wake, after) => store.model.runs.watch(filter, after, wake),
        idOf: ({ id }) => id,
      },
      `runs ${JSON.stringify(filter)}`,
      (run) => `${run.id} ${run.status} ${run.eventCount}`,
    );
  /** Its results are the runs' ids. */
  const followErasures = () =>
    open(
      {
        kind: 'states',
        watch: (wake, after) => store.model.runs.watchErasures(wake, after),
        idOf: (id) => id,
      },
      'erasures',
      (id) => id,
    );
  const publish = async (count, more = {}) => {
    const events = Array.from({ length: count }, () => ({
      id: `${counts.published++}`,
      type: 'step',
      ...more,
    }));
    await store.publish(events);
    return events.map(({ id }) => id);
  };
  return { log, store, feeds, hub, counts, subscribe, followRuns, followErasures, publish };
}
