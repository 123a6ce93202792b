import { useLayoutEffect, useMemo, useReducer } from 'preact/hooks';
import { type ClientError, isOutage } from '../../client/errors.js';
import type { TypedDocumentString } from '../generated/graphql.js';
import { setParams } from './route.js';
import { session } from './session.js';

export type Variables = Record<string, unknown>;

const RETRY_MS = 1500;
/** The least time between two draws, so that a flood of changes leaves time to scroll. */
const DRAW_MS = 100;

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** The queries and subscriptions of one view. They end with it, and their changes are drawn in batches. */
export class Watch {
  stopped = false;
  error: string | undefined;
  /** Goes up with each drawn change, for memoising. */
  version = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #drawnAt = -DRAW_MS;
  readonly #stops = new Set<() => void>();

  constructor(private readonly draw: () => void) {}

  changed(): void {
    const draw = () => {
      this.#timer = undefined;
      this.#drawnAt = performance.now();
      this.version++;
      if (!this.stopped) this.draw();
    };
    this.#timer ??= setTimeout(draw, this.#drawnAt + DRAW_MS - performance.now());
  }

  /** Runs some loading, and then draws its result or its failure. */
  run(work: () => Promise<unknown>): Promise<void> {
    return work().then(
      () => this.changed(),
      (error) => this.#fail(error),
    );
  }

  /** Waits out any outage. Call it within {@link run}. */
  async query<Data, V extends Variables>(
    document: TypedDocumentString<Data, V>,
    variables: V,
  ): Promise<Data> {
    const request = {};
    try {
      while (!this.stopped) {
        try {
          const data = await session.client.query(document, variables);
          if (!this.stopped) return data;
        } catch (error) {
          if (!isOutage(error as Error)) throw error;
          session.setWaiting(request, !this.stopped);
          await sleep(RETRY_MS);
        }
      }
    } finally {
      session.setWaiting(request, false);
    }
    throw new Error('The view has closed.');
  }

  /** Hears of each erased run. Null stands for any that an outage may have hidden. */
  onErased(listener: (runId: string | null) => void): void {
    session.onErased.add(listener);
    this.#stops.add(() => session.onErased.delete(listener));
  }

  every(ms: number, work: () => Promise<unknown>): void {
    void this.run(async () => {
      for (await sleep(ms); !this.stopped; await sleep(ms)) await work();
    });
  }

  subscribe<Data, V extends Variables>(
    document: TypedDocumentString<Data, V>,
    variables: V,
    next: (data: Data) => void,
  ): void {
    if (this.stopped) return;
    this.#stops.add(
      session.client.subscribe(document, variables, {
        next: (data) => {
          next(data);
          this.changed();
        },
        error: (error) => this.#fail(error),
      }),
    );
  }

  stop(): void {
    this.stopped = true;
    for (const stop of this.#stops) stop();
  }

  #fail(error: unknown): void {
    if (this.stopped) return;
    const { code, message } = error as ClientError;
    if (code === 'UNAUTHENTICATED') session.lock();
    else if (code === 'UNKNOWN_CURSOR' || code === 'CURSOR_EXPIRED') {
      // The tail's pause is a cursor too, and would be refused again.
      setParams({ at: null });
      session.startOver();
    } else {
      this.error = message;
      this.changed();
    }
  }
}

/** Makes a live model, anew whenever `inputs` change, and redraws the component when the model changes. */
export function useWatch<Model>(start: (watch: Watch) => Model, inputs: unknown[]): [Model, Watch] {
  const [, draw] = useReducer<number, void>((count) => count + 1, 0);
  const live = useMemo((): [Model, Watch] => {
    const watch = new Watch(draw);
    return [start(watch), watch];
  }, inputs);
  useLayoutEffect(() => () => live[1].stop(), [live]);
  return live;
}
