import type { EventailError } from '../core/errors.js';
import { type Limits, limitExceeded, limitReached } from '../core/limits.js';
import type { Reservation } from '../core/reservation.js';

/** An answer needs no room in the budget until it is this large, and then reserves in steps of this size. */
const STEP_BYTES = 128 * 1024;
/** While a body is parsed and written again, it takes up to about this many times its size. */
const OPEN_BODY_WEIGHT = 8;
/** An execution without a reservation is stopped once it has read this much, so that it can be done again with one. */
const UNRESERVED_BYTES = 1024 * 1024;
/** Reading this much of a body for an excerpt costs as much as one field. */
const BYTES_PER_FIELD = 16 * 1024;

/** An answer's JSON may be this much larger than its bodies may, for the keys and other fields around them. */
const ENVELOPE_ALLOWANCE = 1.25;

/** Counts the fields and bytes of one execution, keeps room for them in the budget, and stops it at a limit. */
export class CostMeter {
  /** Why this execution was stopped. */
  exceeded: EventailError | null = null;
  /** The cost that is known to be coming, which lets an execution be stopped before the work is done. */
  #foreseen: number;
  #spent = 0;
  /** The bytes of the bodies that have been read for the answer to hold. */
  #read = 0;
  /** Those that have been read only for excerpts, and those of them that are still in use. */
  #borrowed = 0;
  #unreturned = 0;
  #largestBody = 0;
  #written = 0;
  #expectedBytes = 0;
  /** What the reservation holds for the request itself. */
  readonly #requestBytes: number;

  /** @param hidesBodies Whether part of each body is hidden. A refusal would tell its size, so only what is written counts. */
  constructor(
    private readonly limits: Limits,
    foreseen: number,
    private readonly reservation?: Reservation,
    private readonly hidesBodies = false,
  ) {
    this.#foreseen = foreseen;
    this.#requestBytes = reservation?.bytes ?? 0;
  }

  /** Counts work that could not be foreseen. */
  spend(cost: number): void {
    this.#spent += cost;
    this.foresee(cost);
  }

  foresee(cost: number): void {
    this.#foreseen += cost;
    this.countField(0);
  }

  /** Counts a field that is being resolved. It throws if the execution has been stopped. */
  countField(cost: number): void {
    this.#spent += cost;
    if (Math.max(this.#spent, this.#foreseen) > this.limits.queryCost) {
      this.#stop(
        limitExceeded(this.limits, 'queryCost', 'The answer has too many fields. Ask for smaller pages'),
      );
    }
    if (this.exceeded) throw this.exceeded;
  }

  /** Counts a body that is about to be read. */
  countBody(bytes: number): void {
    this.#read += bytes;
    if (!this.hidesBodies) this.#checkBytes(this.#read);
    this.#noteBody(bytes);
  }

  /**
   * Counts a body that is about to be read for an excerpt. It costs work, and needs room until it is returned.
   * @param excerptBytes All that this excerpt has borrowed, with this body.
   */
  borrowBody(bytes: number, excerptBytes: number): void {
    this.#borrowed += bytes;
    this.#unreturned += bytes;
    this.spend(this.hidesBodies ? 0 : bytes / BYTES_PER_FIELD);
    // What one request could bring can be read for a title, however low the limit on answers is set.
    if (!this.hidesBodies && excerptBytes > this.limits.requestBytes) this.#checkBytes(excerptBytes);
    this.#noteBody(bytes);
  }

  returnBodies(bytes: number): void {
    this.#unreturned -= bytes;
  }

  /** Announces a page's bodies, so that room for all is reserved at once, and nothing is held while it is awaited. */
  expectBodies(bytes: number): void {
    if (this.hidesBodies) return;
    this.#expectedBytes = Math.max(this.#expectedBytes, this.#read + bytes);
    this.#checkBytes(this.#expectedBytes);
  }

  countOutput(bytes: number): void {
    this.#written += bytes;
    this.#checkBytes(this.#written / ENVELOPE_ALLOWANCE);
  }

  /** Returns a promise if the budget has no room yet for what has been counted. */
  reserve(): Promise<void> | undefined {
    const read = this.hidesBodies ? 0 : this.#read;
    const open = (this.hidesBodies ? 0 : this.#unreturned) + this.#largestBody * OPEN_BODY_WEIGHT;
    const bytes = Math.max(read, this.#expectedBytes, this.#written) + open;
    if (bytes < STEP_BYTES) return undefined;
    const wanted = this.#requestBytes + Math.ceil(bytes / STEP_BYTES) * STEP_BYTES;
    return this.reservation?.reserve(wanted)?.catch((error) => this.#stop(error));
  }

  #noteBody(bytes: number): void {
    this.#largestBody = Math.max(this.#largestBody, bytes);
    if (!this.reservation && this.#read + this.#borrowed > UNRESERVED_BYTES) {
      this.#stop(limitReached(this.limits, 'inFlightBytes', 'No room was reserved for this answer'));
    }
  }

  #checkBytes(bytes: number): void {
    if (bytes <= this.limits.responseBytes) return;
    this.#stop(limitExceeded(this.limits, 'responseBytes', 'The answer is too large. Ask for smaller pages'));
  }

  #stop(error: EventailError): never {
    this.exceeded ??= error;
    throw this.exceeded;
  }
}
