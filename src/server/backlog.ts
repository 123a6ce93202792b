import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Budget } from '../core/budget.js';
import type { Claim, Peer } from '../core/claim.js';

/** A connection as the budget watches it. */
export function peerOf(connection: Duplex): Peer {
  // Only the handle shows progress within one large write. Node's own socket timeout reads it for that reason.
  const socket = connection as Socket & { _handle?: { bytesWritten: number; writeQueueSize: number } | null };
  return {
    moved: () =>
      socket.bytesRead + (socket._handle?.bytesWritten ?? 0) - (socket._handle?.writeQueueSize ?? 0),
    cut: () => socket.destroy(),
  };
}

/** Counts what a connection with subscriptions has yet to send in the budget, which may cut it off if it stalls. */
export class Backlog {
  /** Whose connection it is, if a scoped token's. */
  principal: { mayHold(backlog: Claim): boolean } | null = null;
  #claim: Claim | undefined;

  constructor(
    private readonly budget: Budget,
    private readonly socket: Duplex,
  ) {}

  /** Whether the connection should be given no more for now: it is behind, and room is short. */
  get mustDrain(): boolean {
    return this.#claim !== undefined && this.budget.isShort;
  }

  /** Call it after each write. It does nothing when the kernel has taken all, as is usual. */
  count(): void {
    const { socket } = this;
    // Node asks for a drain after any large write, also one that has left already.
    if (!socket.writableNeedDrain || socket.writableLength === 0) return;
    if (!this.#claim) {
      const claim = this.budget.claim();
      const release = () => {
        socket.off('drain', release).off('close', release);
        this.#claim = undefined;
        claim.release();
      };
      socket.prependListener('drain', release).on('close', release);
      claim.waitFor(peerOf(socket));
      this.#claim = claim;
    }
    this.#claim.resize(socket.writableLength);
    // Its client resumes by cursor.
    if (this.principal?.mayHold(this.#claim) === false) socket.destroy();
  }
}
