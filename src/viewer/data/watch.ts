import { useLayoutEffect, useMemo, useReducer } from 'preact/hooks';
import { type ClientError, isLostPlace } from '../../client/errors.js';
import { Session } from '../../client/views/session.js';
import { route, setParams } from './route.js';
import { session } from './session.js';

export type Variables = Record<string, unknown>;

const RETRY_MS = 1500;
/** The least time between two draws, so that a flood of changes leaves time to scroll. */
const DRAW_MS = 100;

/** The client's runtime for one view, with what the viewer adds: drawing in batches, and the page's notices. */
export class Watch extends Session {
  error: string | undefined;
  /** Goes up with each drawn change, for memoising. */
  version = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #drawnAt = -DRAW_MS;

  constructor(private readonly draw: () => void) {
    super(
      session.client,
      () => this.#drawSoon(),
      (error) => this.#show(error),
      { delay: () => RETRY_MS, onWaiting: (request, waiting) => session.setWaiting(request, waiting) },
    );
  }

  /** Runs some loading, and then draws its result or its failure. */
  override run(work: () => Promise<void>): void {
    super.run(() => work().then(this.changed));
  }

  /** Hears of each erased run. Null stands for any that an outage may have hidden. */
  onErased(listener: (runId: string | null) => void): void {
    session.onErased.add(listener);
    this.onEnd(() => session.onErased.delete(listener));
  }

  every(ms: number, work: () => Promise<unknown>): void {
    this.run(async () => {
      for (await this.rest(ms); !this.ended; await this.rest(ms)) await work();
    });
  }

  #drawSoon(): void {
    const draw = () => {
      this.#timer = undefined;
      this.#drawnAt = performance.now();
      this.version++;
      if (!this.ended) this.draw();
    };
    this.#timer ??= setTimeout(draw, this.#drawnAt + DRAW_MS - performance.now());
  }

  #show(error: ClientError): void {
    if (error.code === 'UNAUTHENTICATED') session.lock();
    else if (isLostPlace(error)) {
      // The tail's pause is a cursor too, and would be refused again. A selected event would pause it anew.
      if (route.params.at) setParams({ at: null, event: null });
      session.startOver();
    } else {
      this.error = error.message;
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
  useLayoutEffect(() => () => live[1].end(), [live]);
  return live;
}
