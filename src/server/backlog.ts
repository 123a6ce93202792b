import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Budget } from '../core/budget.js';
import type { Peer, Reservation } from '../core/reservation.js';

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
  principal: { mayHold(backlog: Reservation): boolean } | null = null;
  #reservation: Reservation | undefined;

  constructor(
    private readonly budget: Budget,
    private readonly socket: Duplex,
  ) {}

  /** Whether the connection should be given no more for now: it is behind, and room is short. */
  get mustDrain(): boolean {
    return this.#reservation !== undefined && this.budget.isShort;
  }

  /** Call it after each write. It does nothing when the kernel has taken all, as is usual. */
  count(): void {
    const { socket } = this;
    // Node asks for a drain after any large write, also one that has left already.
    if (!socket.writableNeedDrain || socket.writableLength === 0) return;
    if (!this.#reservation) {
      const reservation = this.budget.reservation();
      const release = () => {
        socket.off('drain', release).off('close', release);
        this.#reservation = undefined;
        reservation.release();
      };
      socket.prependListener('drain', release).on('close', release);
      reservation.waitFor(peerOf(socket));
      this.#reservation = reservation;
    }
    this.#reservation.resize(socket.writableLength);
    // Its client resumes by cursor.
    if (this.principal?.mayHold(this.#reservation) === false) socket.destroy();
  }
}
