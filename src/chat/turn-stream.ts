import type { UIMessageChunk } from 'ai';
import type { ChatTurn } from '../client/turns/chat-log.js';
import { answerIdOf, chunksOf, errorOf, forSdk, inputOf, mayGoOn, statusOf } from './chunks.js';
import type { LiveChat } from './live-chat.js';

/** How long a run that the backend has named may take to show, while the page is connected. */
export const ARRIVAL_MS = 30_000;

const NEVER_ARRIVED =
  "The answer did not arrive. Check that the backend publishes to this server, and that the page's token has the run in its scope.";

/** What the browser added between two stages, as the chunks that say the same. */
function outputChunks(turn: ChatTurn, stage: number): UIMessageChunk[] {
  return (inputOf(turn, stage).outputs ?? []).map(
    ({ state, ...rest }) => ({ type: `tool-${state}`, ...rest }) as UIMessageChunk,
  );
}

/** All that there is so far of a turn, from one stage on. A later call gives the same chunks, and maybe more. */
function chunksFrom(turn: ChatTurn, first: number): UIMessageChunk[] {
  const stages = [...turn.stages.keys()].slice(first);
  const chunks = stages.flatMap((stage) => [
    ...(stage > first ? outputChunks(turn, stage) : []),
    ...chunksOf(turn, stage),
  ]);
  return chunks.length > 0 ? [{ type: 'start', messageId: answerIdOf(turn) }, ...chunks] : [];
}

/** The SDK takes a stream that merely closes for a whole answer. */
function endingOf(turn: ChatTurn): UIMessageChunk[] {
  const errorText = errorOf(turn);
  if (errorText) return [{ type: 'error', errorText }];
  return statusOf(turn) === 'stopped' ? [{ type: 'abort' }] : [];
}

/** The chunks of a run from one of its stages on, until the run ends or pauses. Neither need have arrived yet. */
export function turnStream(live: LiveChat, runId: string, stage: number): ReadableStream<UIMessageChunk> {
  let stop: () => void;
  return new ReadableStream({
    start(controller) {
      let [sent, hasArrived] = [0, false];
      const end = (chunks: UIMessageChunk[]) => {
        stop();
        for (const chunk of chunks) controller.enqueue(chunk);
        controller.close();
      };
      const update = () => {
        if (live.error) return end([{ type: 'error', errorText: live.error.message }]);
        const turn = live.stored?.runs.get(runId);
        // One that was there and is gone has been erased.
        if (!turn) return hasArrived ? end([{ type: 'abort' }]) : undefined;
        hasArrived = true;
        const chunks = chunksFrom(turn, stage);
        for (; sent < chunks.length; sent++) {
          const chunk = chunks[sent] as UIMessageChunk;
          controller.enqueue(sent === 0 ? chunk : forSdk(chunk));
        }
        const awaitsResume = stage > 0 && turn.stages.length <= stage && mayGoOn(turn);
        return turn.status === 'running' || awaitsResume ? undefined : end(endingOf(turn));
      };
      let silentMs = 0;
      const timer = setInterval(() => {
        silentMs = hasArrived || live.connection !== 'connected' ? 0 : silentMs + 1000;
        if (silentMs >= ARRIVAL_MS) end([{ type: 'error', errorText: NEVER_ARRIVED }]);
      }, 1000);
      const unsubscribe = live.subscribe(update);
      stop = () => {
        clearInterval(timer);
        unsubscribe();
      };
      update();
    },
    cancel: () => stop(),
  });
}
