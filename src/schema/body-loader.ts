import type { GraphQLResolveInfo } from 'graphql';
import { Mutex, type Ticket } from '../core/mutex.js';
import { type BodyRef, bodiesWanted, type EventRecord, type Task, type Want } from '../event-system/index.js';
import type { Body } from '../events/event.js';
import type { Bodies } from '../store/bodies.js';
import type { CostMeter } from './cost-meter.js';

/** An event was erased while an answer was being made. The answer leaves it out, as if it had been erased before. */
export class Erased extends Error {}

type Run = <T>(task: Task<T>) => T | Promise<T>;
type Step<T> = IteratorResult<Want, T>;
/** Counts the bodies that a task wants next. Returns a promise if they may not be read yet. */
type Admit = (refs: readonly BodyRef[]) => Promise<void> | undefined;

/** Of an execution's excerpts that read more than this, one goes at a time. */
const LARGE_EXCERPT_BYTES = 128 * 1024;

/** Reads the bodies that one execution needs. Each is counted, and has room in the budget, before it is read. */
export class BodyLoader {
  /** The bytes of the bodies that have been asked for and have not come. */
  pendingBytes = 0;
  #loading: Map<EventRecord, Promise<Body>> | undefined;
  #erasedChecks: (() => Promise<void>)[] | undefined;
  #largeExcerpts: Mutex | undefined;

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

  /** Runs a task whose result may hold all of the bodies that it reads. */
  gather<T>(task: Task<T>, run: Run): T | Promise<T> {
    return runAdmitted(task, run, (refs) => {
      for (const ref of refs) this.cost.countBody(ref.bodyBytes);
      return this.cost.reserve();
    });
  }

  /**
   * Runs a task that keeps only one text of the bodies that it reads, such as the answer beside a prompt's photos.
   * The text counts towards the answer's size when it is written. The bodies count only while the task runs.
   */
  excerpt<T>(task: Task<T>, run: Run): T | Promise<T> {
    let borrowed = 0;
    let ticket: Ticket | undefined;
    const admit: Admit = (refs) => {
      if (!ticket && refs.reduce((sum, ref) => sum + ref.bodyBytes, borrowed) > LARGE_EXCERPT_BYTES) {
        this.#largeExcerpts ??= new Mutex();
        ticket = this.#largeExcerpts.take();
        if (ticket.ready) return ticket.ready.then(() => admit(refs));
      }
      for (const { bodyBytes } of refs) {
        borrowed += bodyBytes;
        this.cost.borrowBody(bodyBytes, borrowed);
      }
      return this.cost.reserve();
    };
    const end = () => {
      this.cost.returnBodies(borrowed);
      ticket?.end();
    };
    try {
      // A task that ends at once has read nothing.
      const result = runAdmitted(task, run, admit);
      return result instanceof Promise ? result.finally(end) : result;
    } catch (error) {
      end();
      throw error;
    }
  }

  async #leaveOut(): Promise<never> {
    for (const check of this.#erasedChecks ?? []) await check();
    throw new Erased();
  }
}

function runAdmitted<T>(task: Task<T>, run: Run, admit: Admit, resumeAt?: Step<T>): T | Promise<T> {
  const goOn = ({ step, room }: { step: Step<T>; room?: Promise<void> }): T | Promise<T> =>
    room ? room.then(() => runAdmitted(task, run, admit, step)) : (step.value as T);
  const stretch = run(whileRoom(task, admit, resumeAt));
  return stretch instanceof Promise ? stretch.then(goOn) : goOn(stretch);
}

/** Runs a task until it ends, or wants bodies for which there is no room yet. */
function* whileRoom<T>(
  task: Task<T>,
  admit: Admit,
  resumeAt: Step<T> | undefined,
): Task<{ step: Step<T>; room?: Promise<void> }> {
  let step = resumeAt ? task.next(yield resumeAt.value as Want) : task.next();
  while (!step.done) {
    const refs = bodiesWanted(step.value);
    const room = refs && admit(refs);
    if (room) return { step, room };
    step = task.next(yield step.value);
  }
  return { step };
}

function keep(event: EventRecord, body: Body): Body {
  event.body = body;
  return body;
}
