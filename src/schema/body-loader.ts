import type { GraphQLResolveInfo } from 'graphql';
import { EventailError } from '../core/errors.js';
import type { EventRecord, Task } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import type { Bodies } from '../store/bodies.js';
import type { CostMeter } from './cost-meter.js';

/** Reads the bodies that one execution needs, and counts each before it is read. */
export class BodyLoader {
  #loading: Map<EventRecord, Promise<Body>> | undefined;

  constructor(
    private readonly bodies: Bodies,
    private readonly cost: CostMeter,
  ) {}

  /** An event's body. It counts once, and again for every alias, since each is another copy in the answer. */
  load(event: EventRecord, info?: GraphQLResolveInfo): Body | Promise<Body> {
    if (info && info.path.key !== info.fieldName) this.cost.spendBytes(event.bodyBytes);
    if (event.body) return event.body;
    let loading = this.#loading?.get(event);
    if (loading) return loading;
    this.cost.spendBytes(event.bodyBytes);
    const body = this.bodies.get(event);
    if (!(body instanceof Promise)) return keep(event, body);
    loading = body.then((read) => keep(event, read));
    this.#loading ??= new Map();
    this.#loading.set(event, loading);
    return loading;
  }

  *counted<T>(task: Task<T>): Task<T> {
    let step = task.next();
    while (!step.done) {
      for (const ref of step.value ?? []) this.cost.spendBytes(ref.bodyBytes);
      step = task.next(yield step.value);
    }
    return step.value;
  }
}

function keep(event: EventRecord, body: Body | null): Body {
  if (!body) throw new EventailError('CURSOR_EXPIRED', 'This event was erased while it was being read.');
  event.body = body;
  return body;
}
