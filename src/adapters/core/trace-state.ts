/** W3C's limits. The SDK drops the entries that lie past them, which are the last. */
const MOST_ENTRIES = 32;

/** OpenTelemetry's `TraceState`, which its API offers no way to make without importing it. */
export class TraceState {
  readonly #entries: string[];

  constructor(serialized = '') {
    this.#entries = serialized.split(',').filter(Boolean).slice(0, MOST_ENTRIES);
  }

  get(key: string): string | undefined {
    return this.#entries.find((entry) => entry.startsWith(`${key}=`))?.slice(key.length + 1);
  }

  /** The entry goes first, and is never refused for lack of room. */
  set(key: string, value: string): TraceState {
    return new TraceState(`${key}=${value},${this.unset(key).serialize()}`);
  }

  unset(key: string): TraceState {
    return new TraceState(this.#entries.filter((entry) => !entry.startsWith(`${key}=`)).join());
  }

  serialize(): string {
    return this.#entries.join();
  }
}
