import { useEffect, useRef } from 'preact/hooks';
import type { TypedDocumentString } from '../generated/graphql.js';
import { useWatch, type Variables, type Watch } from './watch.js';

interface Options {
  /** The question is asked again whenever this changes. */
  revision?: unknown;
  /** Subscribes to whatever else makes an answer stale. */
  follow?(watch: Watch, refresh: () => void): void;
  /** The least time between an answer and the next request. */
  restMs?: number;
}

/** The latest answer to a question that no subscription mirrors. The slower it is, the less often it is asked. */
class LiveAnswer<Data> {
  data: Data | undefined;
  #stale = false;
  #busy = false;

  constructor(
    private readonly watch: Watch,
    public ask: (watch: Watch) => Promise<Data>,
    private readonly restMs: number,
  ) {}

  readonly refresh = (): void => {
    this.#stale = true;
    if (!this.#busy) this.watch.run(() => this.#catchUp());
  };

  async #catchUp(): Promise<void> {
    this.#busy = true;
    while (this.#stale) {
      this.#stale = false;
      const began = performance.now();
      this.data = await this.ask(this.watch);
      this.watch.changed();
      // The cap is for an answer that waited out an outage.
      await this.watch.rest(Math.max(this.restMs, Math.min(4 * (performance.now() - began), 10_000)));
    }
    this.#busy = false;
  }
}

/** Asks anew whenever `inputs` change, and again after an erasure or an outage. The last answer stays up meanwhile. */
export function useAnswer<Data>(
  ask: (watch: Watch) => Promise<Data>,
  inputs: unknown[],
  { revision, follow, restMs = 200 }: Options = {},
) {
  const [answer, watch] = useWatch((watch) => {
    const answer = new LiveAnswer(watch, ask, restMs);
    follow?.(watch, answer.refresh);
    watch.onErased(answer.refresh);
    answer.refresh();
    return answer;
  }, inputs);
  answer.ask = ask;
  const last = useRef({ data: answer.data, revision });
  last.current.data = answer.data ?? last.current.data;
  useEffect(() => {
    if (last.current.revision !== revision) answer.refresh();
    last.current.revision = revision;
  }, [revision]);
  return { data: last.current.data, error: watch.error };
}

export function useQuery<Data, V extends Variables>(
  document: TypedDocumentString<Data, V>,
  variables: V,
  options?: Options,
) {
  return useAnswer(
    (watch) => watch.query(document, variables),
    [document, JSON.stringify(variables)],
    options,
  );
}
