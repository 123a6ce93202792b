import { finalizeRunEvents } from '@copilotkit/runtime/v2';
import type { ChatStage, ChatTurn } from '../client/turns/chat-log.js';
import type { AgUiEvent } from './shapes.js';

const CUT_OFF = 'The answer was cut off.';

/** Gives a thread's events in order, each once, as the thread grows. */
export class Replay {
  /** For each stage, how many of its events have been given. Infinite once it has been given to its end. */
  readonly #given = new Map<ChatStage['id'], number>();

  /** What is new. A stage that is over and has no end, because its process has died, is given one. */
  *next(turns: readonly ChatTurn[]): Generator<AgUiEvent> {
    for (const turn of turns) {
      for (const stage of turn.stages) {
        const { id, chunks } = stage;
        const given = this.#given.get(id) ?? 0;
        if (given > chunks.length) continue;
        const isLive = turn.status === 'running' && turn === turns.at(-1) && stage === turn.stages.at(-1);
        this.#given.set(id, isLive ? chunks.length : Number.POSITIVE_INFINITY);
        yield* chunks.slice(given);
        if (isLive || chunks.length === 0) continue;
        const stopRequested = turn.status === 'stopped';
        yield* finalizeRunEvents([...chunks], { stopRequested, interruptionMessage: CUT_OFF });
      }
    }
  }
}
