/** A feed as a router sees it. A router names positions in log order, and may name some that do not match. */
export interface Routed {
  /** The event at this position may match. */
  offer(position: number): void;
  /** Any event from this position on may match. */
  scanFrom(position: number): void;
}

/** A feed's place in a router. */
export interface Route {
  /** The feed has been told of every event up to this position. */
  readonly through: number;
  /** Whether every position that it offers is a match. */
  readonly exact: boolean;
  close(): void;
}
