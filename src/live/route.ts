/** A feed as a router sees it. A router names positions in log order, and may name some that do not match. */
export interface Routed {
  /** The event at this position may match. */
  offer(position: number): void;
  /** Any event from this position on may match. */
  scanFrom(position: number): void;
}

export interface Router {
  /** Its feeds have been told of every event up to this position. */
  readonly through: number;
}

/** A feed's place in a router. */
export interface Route {
  readonly router: Router;
  /** Whether every position that it offers is a match. */
  readonly exact: boolean;
  close(): void;
}
