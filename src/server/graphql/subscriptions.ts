import { locatedError } from 'graphql';
import { limitExceeded, limitReached } from '../../core/limits.js';
import type { Requester } from '../../core/scheduler.js';
import type { Hub } from '../../live/hub.js';
import type { Render } from '../../live/render.js';
import type { Sink } from '../../live/sink.js';
import type { Topic } from '../../live/topic.js';
import type { Context } from '../../schema/context.js';
import type { CursorValue } from '../../store/cursor-value.js';
import type { Store } from '../../store/store.js';
import { principalOf } from '../access/access.js';
import { compileDelivery, type Writer } from './compiled-delivery.js';
import type { FieldPlan } from './field-plans.js';
import { groupKey } from './group-key.js';
import type { Operation, Refusal } from './operation.js';
import type { Operations } from './operations.js';
import { readSelection } from './selection.js';

/** A delivery that may resolve more fields than this is long work, which the compiled path cannot pause. */
const COMPILED_COST = 2000;
/** Subscriptions that keep more memory than this leave half of `subscriptionBytes` to the others. */
const SMALL_BYTES = 64 * 1024;

export interface OpenSubscription {
  /** If it begins "now", the cursor of that place. */
  start: string | null;
  /** The cursor that it was given, or else the place where it begins "now". */
  startPlace: CursorValue | null;
  /** See `Hub.placeOf`. */
  place(): CursorValue | null;
  /** Must be called when the subscription ends, for whatever reason. Calling it again does nothing. */
  close(): void;
}

/** What is open on a server, in all its projects. Its limits are held against this. */
export interface SubscriptionTotals {
  count: number;
  /** The weight of their requests. */
  keptBytes: number;
}

/** Opens a project's subscriptions, of all transports, and executes their deliveries. */
export class Subscriptions {
  /** How many are open. */
  count = 0;
  /** Executions so far, and how many of them the compiled path had to leave to `AnswerWriter`. */
  executions = 0;
  fallbacks = 0;

  constructor(
    private readonly store: Store,
    private readonly hub: Hub,
    private readonly operations: Operations,
    private readonly totals: SubscriptionTotals,
  ) {}

  /**
   * The sink hears nothing before this returns.
   * @param resumeAfter A cursor, or a place that this store has saved, that replaces the start that the operation asks for.
   */
  open(operation: Operation, sink: Sink, resumeAfter?: string | CursorValue): OpenSubscription | Refusal {
    const { limits, model } = this.store;
    const principal = principalOf(operation.bearer);
    try {
      principal?.checkRoom('subscriptions');
      if (this.totals.count >= limits.subscriptions) {
        throw limitExceeded(limits, 'subscriptions', 'The server has too many subscriptions');
      }
      this.#checkRoom(operation);
      const selection = readSelection(operation);
      if ('errors' in selection) return this.operations.refuse(...selection.errors);
      const context = this.operations.context(operation);
      const { cursors } = context;
      const topic = this.#topicOf(context, selection);
      topic.share = principal?.share;
      if (resumeAfter) topic.after = this.#read(resumeAfter, context);
      const render = this.#renderer(operation, selection);
      let unsubscribe: (() => void) | null = this.hub.subscribe({
        topic,
        key: groupKey(operation),
        render: principal?.share.paced(render) ?? render,
        cursors,
        sink,
      });
      const letGo = principal?.hold('subscriptions', (error) => sink.fail(error));
      this.#count(operation, 1);
      const beginsNow = !topic.after && topic.from === 'NOW';
      return {
        start: beginsNow ? cursors.encode(model.head) : null,
        startPlace: beginsNow ? this.#head() : topic.after,
        place: () => this.hub.placeOf(sink),
        close: () => {
          if (unsubscribe) this.#count(operation, -1);
          letGo?.();
          unsubscribe?.();
          unsubscribe = null;
        },
      };
    } catch (error) {
      return this.operations.refuse(error);
    }
  }

  #count({ weight }: Operation, sign: 1 | -1): void {
    this.count += sign;
    this.totals.count += sign;
    this.totals.keptBytes += sign * weight;
  }

  #read(place: string | CursorValue, context: Context): CursorValue {
    if (typeof place === 'string') return context.readCursor(place);
    // A place that is ahead of this server is checked when the server has reached it.
    if (place.position <= this.store.model.head) this.store.cursors.checkStamp(place.position, place.stamp);
    return place;
  }

  #head(): CursorValue {
    const { head } = this.store.model;
    const stamp = this.store.follower.clock.stampAt(head);
    return { position: head, stamp, backlog: 0, checked: 0, score: null };
  }

  #checkRoom({ weight }: Operation): void {
    const { limits } = this.store;
    const room = limits.subscriptionBytes / (weight > SMALL_BYTES ? 2 : 1);
    if (weight > room)
      throw limitExceeded(limits, 'subscriptionBytes', "The subscription's variables are too large");
    if (this.totals.keptBytes + weight > room)
      throw limitReached(limits, 'subscriptionBytes', 'Open subscriptions keep too much memory. Try again');
  }

  #topicOf(context: Context, root: FieldPlan): Topic {
    try {
      return root.subscribe(context) as Topic;
    } catch (error) {
      throw locatedError(error, root.info.fieldNodes, [root.key]);
    }
  }

  #renderer(operation: Operation, root: FieldPlan): Render {
    // Most subscribers join a group before they are asked, so nothing is compiled until then.
    let write: Writer | undefined;
    // Resolvers change nothing, so `AnswerWriter` can meet the same error and report it properly.
    const fallBack = (item: unknown, requester: Requester) => {
      if (requester.aborted) return null;
      this.fallbacks++;
      const render = () => this.operations.render(operation, item, requester);
      return principalOf(operation.bearer)?.longDeliveries.run(render) ?? render();
    };
    return (item, requester) => {
      this.executions++;
      if (operation.info.cost > COMPILED_COST) return fallBack(item, requester);
      try {
        write ??= compileDelivery(root);
        const json = write(item, this.operations.context(operation, requester));
        return typeof json === 'string' ? json : json.catch(() => fallBack(item, requester));
      } catch {
        return fallBack(item, requester);
      }
    };
  }
}
