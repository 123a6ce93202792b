import { randomUUID } from 'node:crypto';
import type { Batch, Report } from '../client/consumer-loop.js';
import { compileSearch } from '../conventions/index.js';
import { badInput, EventailError, quote } from '../core/errors.js';
import { bodyBatches } from '../event-system/index.js';
import type { EventFilter } from '../events/filter.js';
import type { MetaWrite } from '../log/meta-store.js';
import type { Store } from '../store/store.js';
import { asUnavailable } from '../store/unavailable.js';
import {
  applyReport,
  type ConsumerKind,
  type ConsumerState,
  type Delivery,
  nextDelivery,
  notice,
  readDeliveryId,
  repeatedDelivery,
  type SetAside,
  timeLeft,
} from './consumer-state.js';
import { type ConsumerStatus, statusOf } from './consumer-status.js';

const BATCH_EVENTS = 256;
/** How soon to ask again while another holder has the consumer. */
const STANDBY_MS = 500;
/** Each is a series of metrics, and a count whenever they are read. */
export const MOST_CONSUMERS = 100;
const HOLDER_LENGTH = 64;
const FILTER_LENGTH = 10_000;

export const NAME = /^[a-z\d][\w.-]{0,63}$/i;
export const NAME_RULE =
  'must be up to 64 letters, digits, "_", "." and "-", and begin with a letter or digit';

const STATES = 'consumer/';
const SET_ASIDE = 'set-aside/';

export type DeliveryBatch = Batch<Delivery>;

/** A consumer, as the one who runs it defines it. */
export interface Definition {
  name: string;
  kind: ConsumerKind;
  filter: EventFilter;
  /** Where it begins if it is new. A number is the position after which. */
  from: 'NOW' | 'BEGINNING' | number;
}

/**
 * A project's consumers. All their state lies in the meta store, so any server can answer any holder.
 * A holder takes a batch under a lease, and reports what became of it.
 */
export class Consumers {
  constructor(private readonly store: Store) {}

  /** Saves the start of one of the server's own consumers. A restart may have mended it, so it is tried at once. */
  async register(definition: Definition): Promise<void> {
    const [key] = keysOf(definition.name);
    await this.#update([key], ([text = null]) => {
      const state = this.#stateOf(definition, text);
      if (state.failure) state.failure.ms = 0;
      return [{ key, value: JSON.stringify(state) }];
    });
  }

  /** Gives a holder the next deliveries under a lease, or says how long to wait. */
  async take(definition: Definition, holder: string): Promise<DeliveryBatch> {
    const { store } = this;
    const [key] = keysOf(definition.name);
    const leaseMs = store.limits.consumerLeaseMs;
    const wait = (waitMs: number | null) => ({ deliveries: [], lease: null, leaseMs, waitMs });
    const [text = null] = await store.meta.read([key]).catch(asUnavailable);
    if (definition.kind === 'CLIENT') await this.#admitClient(definition, holder, text);
    // After the read, so that this server has reached any position that another has saved.
    await store.follower.catchUp();
    const state = this.#stateOf(definition, text);
    if (timeLeft(state.lease) > 0 && state.lease?.holder !== holder) return wait(STANDBY_MS);
    if (timeLeft(state.failure) > 0) return wait(timeLeft(state.failure));

    const deliveries = await this.#next(state);
    state.lease = deliveries.length > 0 ? { id: randomUUID(), holder, at: Date.now(), ms: leaseMs } : null;
    if (deliveries.length === 0) state.failure = null;
    if (!(await this.#replace(key, text, state))) return wait(0);
    return state.lease ? { deliveries, lease: state.lease.id, leaseMs, waitMs: null } : wait(null);
  }

  /** Resolves to false if the lease has passed to another holder. Nothing is changed then. */
  async report(name: string, report: Report): Promise<boolean> {
    // A position past the log's end would skip events that are yet to come.
    for (const id of [report.handled, report.failure?.delivery])
      if (id != null) await this.store.reach(readDeliveryId(id).position);
    let isHolder = false;
    await this.#change(name, (state, setAside) => {
      isHolder = applyReport(state, setAside, report);
    });
    return isHolder;
  }

  /** By name. */
  async list(): Promise<ConsumerStatus[]> {
    const { store } = this;
    const entries = await store.meta.list(STATES).catch(asUnavailable);
    if (entries.length === 0) return [];
    const names = entries.map(({ key }) => key.slice(STATES.length));
    const lists = await store.meta.read(names.map((name) => SET_ASIDE + name)).catch(asUnavailable);
    await store.follower.catchUp();
    const statuses: ConsumerStatus[] = [];
    for (const [index, { value }] of entries.entries()) {
      const setAside = JSON.parse(lists[index] ?? '[]');
      statuses.push(await statusOf(store, names[index] as string, JSON.parse(value), setAside));
    }
    return statuses;
  }

  /**
   * Takes events off a consumer's list of what is set aside, and resolves to how many.
   * @param position Of the one event; null for all.
   */
  async settle(name: string, position: number | null, action: 'resend' | 'discard'): Promise<number> {
    let count: number | undefined;
    await this.#change(name, (state, setAside) => {
      const chosen = setAside.filter((each) => each.position === (position ?? each.position));
      for (const each of chosen) setAside.splice(setAside.indexOf(each), 1);
      count = chosen.length;
      if (action === 'discard' || count === 0) return;
      state.resend = [...state.resend, ...chosen.map((each) => each.position)].sort((a, b) => a - b);
      if (state.failure) state.failure.ms = 0;
    });
    if (count === undefined) throw badInput(`There is no consumer ${quote(name)}.`);
    return count;
  }

  /** Forgets a consumer, and resolves to whether there was one. If it is still being run, it begins anew. */
  async delete(name: string): Promise<boolean> {
    const keys = keysOf(name);
    let existed = false;
    await this.#update(keys, ([text]) => {
      existed = Boolean(text);
      return keys.map((key) => ({ key, value: null }));
    });
    return existed;
  }

  /** The stored state, or a new one, with the definition's filter. */
  #stateOf({ kind, filter, from }: Definition, text: string | null): ConsumerState {
    if (text) return { ...JSON.parse(text), kind, filter };
    return {
      kind,
      filter,
      position: from === 'NOW' ? this.store.model.head : from === 'BEGINNING' ? 0 : from,
      backlog: 0,
      checked: this.store.follower.expiry.latest,
      missedAt: null,
      owesNotice: false,
      resend: [],
      lease: null,
      workedAt: null,
      failure: null,
    };
  }

  async #admitClient({ name, filter }: Definition, holder: string, text: string | null): Promise<void> {
    if (holder.length > HOLDER_LENGTH)
      throw badInput(`"holder" may have at most ${HOLDER_LENGTH} characters.`);
    if (JSON.stringify(filter).length > FILTER_LENGTH)
      throw badInput(`A consumer's filter may have at most ${FILTER_LENGTH} characters, as JSON.`);
    if (text && JSON.parse(text).kind !== 'CLIENT')
      throw badInput(`The consumer ${quote(name)} is one that a server runs. Choose another name.`);
    if (text || (await this.store.meta.list(STATES).catch(asUnavailable)).length < MOST_CONSUMERS) return;
    throw new EventailError(
      'LIMIT_EXCEEDED',
      `A project may have ${MOST_CONSUMERS} consumers. Remove those that are no longer run, with deleteConsumer.`,
    );
  }

  /** Finds the next deliveries. It notes in the state what it has learnt on the way. */
  async #next(state: ConsumerState): Promise<Delivery[]> {
    const { store } = this;
    const { events, head } = store.model;
    const { follower } = store;
    const selection = { filter: compileSearch(state.filter), order: 'RECEIVED', head } as const;
    const from = { time: state.backlog, position: state.position };
    const found = await store.run(events.find(selection, { from }, BATCH_EVENTS));
    // Only now, since retention may have erased some during the search.
    while (follower.hasGap) await follower.catchUp();
    if (follower.expiry.mayHaveTaken(selection.filter, state) && !state.owesNotice)
      Object.assign(state, { missedAt: Date.now(), owesNotice: true });
    state.checked = Math.max(state.checked, follower.expiry.latest);
    if (state.owesNotice) return [notice(state)];

    while (state.resend.length > 0) {
      const [event] = await store.run(events.at(state.resend.slice(0, 1)));
      if (event) return [repeatedDelivery(event)];
      state.resend.shift();
    }
    if (found.length === 0 && head > state.position) Object.assign(state, { position: head, backlog: 0 });
    const [batch = []] = bodyBatches(found);
    return batch.map(nextDelivery);
  }

  /** Saves a state, unless the stored text is no longer the one that it was worked out from. */
  async #replace(key: string, before: string | null, state: ConsumerState): Promise<boolean> {
    const value = JSON.stringify(state);
    let isCurrent = true;
    if (value === before) return true;
    await this.#update([key], ([text]) => {
      isCurrent = text === before;
      return isCurrent ? [{ key, value }] : [];
    });
    return isCurrent;
  }

  /** Lets `edit` change a consumer in place, if there is one, and saves what it has changed. */
  #change(name: string, edit: (state: ConsumerState, setAside: SetAside[]) => void): Promise<void> {
    const keys = keysOf(name);
    return this.#update(keys, (texts) => {
      if (!texts[0]) return [];
      const values = [JSON.parse(texts[0]), JSON.parse(texts[1] ?? '[]')] as const;
      edit(...values);
      const writes = keys.map((key, index) => ({ key, value: JSON.stringify(values[index]) }));
      return writes.filter(({ value }, index) => value !== texts[index]);
    });
  }

  #update(keys: string[], decide: (texts: (string | null)[]) => MetaWrite[]): Promise<void> {
    return this.store.meta.update(keys, decide).catch(asUnavailable);
  }
}

/** The keys of a consumer's state, and of its list of what is set aside. */
function keysOf(name: string): [string, string] {
  if (!NAME.test(name)) throw badInput(`A consumer's name ${NAME_RULE}, unlike ${quote(name)}.`);
  return [STATES + name, SET_ASIDE + name];
}
