import type { GraphQLResolveInfo } from 'graphql';
import { bodiesWanted, type EventRecord, type Task, type Want } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import type { Bodies } from '../store/bodies.js';
import type { CostMeter } from './cost-meter.js';

/** An event was erased while an answer was being made. The answer leaves it out, as if it had been erased before. */
export class Erased extends Error {}

type Run = <T>(task: Task<T>) => T | Promise<T>;
type Step<T> = IteratorResult<Want, T>;

/** Reads the bodies that one execution needs. Each is counted, and has room in the budget, before it is read. */
export class BodyLoader {
  /** The bytes of the bodies that have been asked for and have not come. */
  pendingBytes = 0;
  #loading: Map<EventRecord, Promise<Body>> | undefined;
  #erasedChecks: (() => Promise<void>)[] | undefined;

  constructor(
    private readonly bodies: Bodies,
    private readonly cost: CostMeter,
  ) {}

  /** An event's body, which is then kept on the record. An alias counts as another copy of it in the answer. */
  load(event: EventRecord, info?: GraphQLResolveInfo): Body | Promise<Body> {
    if (info && info.path.key !== info.fieldName) this.cost.countBody(event.bodyBytes);
    if (event.body) return event.body;
    let loading = this.#loading?.get(event);
    if (loading) return loading;
    this.cost.countBody(event.bodyBytes);
    const body = this.cost.reserve()?.then(() => this.bodies.get(event)) ?? this.bodies.get(event);
    if (!(body instanceof Promise)) return keep(event, body);
    this.pendingBytes += event.bodyBytes;
    loading = body.then((read) => {
      this.pendingBytes -= event.bodyBytes;
      this.#loading?.delete(event);
      return read ? keep(event, read) : this.#leaveOut();
    });
    this.#loading ??= new Map();
    this.#loading.set(event, loading);
    return loading;
  }

  /** `check` is called before an erased event is left out of the answer, and may reject to fail the answer instead. */
  whenErased(check: () => Promise<void>): void {
    this.#erasedChecks = [...(this.#erasedChecks ?? []), check];
  }

  /** Runs a task that gathers text from bodies. */
  gather<T>(task: Task<T>, run: Run, resumeAt?: Step<T>): T | Promise<T> {
    const goOn = ({ step, room }: { step: Step<T>; room?: Promise<void> }): T | Promise<T> =>
      room ? room.then(() => this.gather(task, run, step)) : (step.value as T);
    const stretch = run(this.#whileRoom(task, resumeAt));
    return stretch instanceof Promise ? stretch.then(goOn) : goOn(stretch);
  }

  /** Runs a task until it ends, or wants bodies for which there is no room yet. */
  *#whileRoom<T>(
    task: Task<T>,
    resumeAt: Step<T> | undefined,
  ): Task<{ step: Step<T>; room?: Promise<void> }> {
    let step = resumeAt ? task.next(yield resumeAt.value as Want) : task.next();
    while (!step.done) {
      const refs = bodiesWanted(step.value);
      for (const ref of refs ?? []) this.cost.countBody(ref.bodyBytes);
      const room = refs && this.cost.reserve();
      if (room) return { step, room };
      step = task.next(yield step.value);
    }
    return { step };
  }

  async #leaveOut(): Promise<never> {
    for (const check of this.#erasedChecks ?? []) await check();
    throw new Erased();
  }
}

function keep(event: EventRecord, body: Body): Body {
  event.body = body;
  return body;
}
