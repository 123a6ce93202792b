import { INPUT_DELTA, type Origin, type RunEvent } from './run-state.js';
import { digestOf, isFragment, REPLAYED, type SourceEvent } from './source-event.js';

// A run may be sent again in another form than at first. AG-UI's `compactEvents`, by which servers replay a thread,
// joins the fragments of each text, moves other events from between them, and folds all changes of state into one
// snapshot. The place of an event then says nothing, so such a replay is compared with the store by its content.

/** The text of a message, of a call's arguments, or of all of an agent's reasoning, as far as it is stored. */
interface StoredText {
  text: string;
  /** Its length as it was sent. This differs from that of `text` if middleware changed it. */
  length: number;
  /** `joined` is an end that took the place of its fragments, so that their text is not known. */
  state: 'open' | 'closed' | 'ended' | 'joined';
}

const PART_EVENT = /^(?:TEXT_MESSAGE_|TOOL_CALL_(?!RESULT))/;
const isState = (type: string) => type.startsWith('STATE_');

/** Names the text that each of a stream's events is part of, as {@link Origin.part_of} does. */
function textKeys(events: readonly SourceEvent[]): (string | undefined)[] {
  const latest = new Map<string, string>();
  return events.map((event) => {
    const agent = event.subagentRunId ?? '';
    if (!PART_EVENT.test(event.type)) return isFragment(event) ? `reasoning ${agent}` : undefined;
    const [kind, id] = event.type.startsWith('TOOL')
      ? ['call', event.toolCallId]
      : ['message', event.messageId];
    // A chunk without an id continues its agent's latest.
    if (id !== undefined) for (const key of [kind, `${kind} ${agent}`]) latest.set(key, `${kind} ${id}`);
    return latest.get(`${kind} ${agent}`) ?? latest.get(kind);
  });
}

/** What the store holds of a run, by content. */
export class RunContent {
  readonly #texts = new Map<string, StoredText>();
  /** The events that are no part of a text, by their index. */
  readonly #others = new Map<number, Origin>();

  note({ type, details }: RunEvent, origin: Origin): void {
    const isReasoning = type === 'reasoning_delta';
    if (!isReasoning && !PART_EVENT.test(origin.type) && origin.type !== REPLAYED)
      this.#others.set(origin.index, origin);
    const key = isReasoning ? `reasoning ${origin.subagent_run_id ?? ''}` : origin.part_of;
    if (key === undefined) return;
    const stored = this.#texts.get(key) ?? { text: '', length: 0, state: 'open' };
    this.#texts.set(key, stored);
    if (isReasoning || ['stream_start', 'text_delta', INPUT_DELTA].includes(type)) {
      const content = String(details.content ?? '');
      stored.text += content;
      stored.length += origin.length ?? content.length;
      stored.state = 'open';
    } else if (type !== 'stream_end') stored.state = 'joined';
    // A message of chunks is closed by whatever comes next, and may go on later.
    else stored.state = origin.type === 'TEXT_MESSAGE_END' ? 'ended' : 'closed';
  }

  /** Whether each text that these events add to ends with just what they add. */
  endsWith(events: readonly SourceEvent[]): boolean {
    const added = new Map<string | undefined, string>();
    for (const [at, key] of textKeys(events).entries()) {
      const event = events[at] as SourceEvent;
      if (isFragment(event)) added.set(key, (added.get(key) ?? '') + (event.delta ?? ''));
    }
    return [...added].every(([key, text]) =>
      (key === undefined ? [...this.#texts.values()] : [this.#texts.get(key)]).some((stored) =>
        stored?.text.endsWith(text),
      ),
    );
  }

  /**
   * Compares a stream from its `RUN_STARTED` with the store. `news` has, for each of its events, what is new of it,
   * or null. `isWhole` says that it holds all that is stored. Undefined if it is not the same run.
   */
  compare(events: readonly SourceEvent[]): { news: (SourceEvent | null)[]; isWhole: boolean } | undefined {
    const unmet = new Map<number, number>();
    for (const { digest } of this.#others.values()) unmet.set(digest, (unmet.get(digest) ?? 0) + 1);
    /** How much of each stored text the stream has repeated. */
    const offsets = new Map<string, number>();
    const news: (SourceEvent | null)[] = [];
    for (const [at, key] of textKeys(events).entries()) {
      const event = events[at] as SourceEvent;
      const stored = key === undefined ? undefined : this.#texts.get(key);
      if (key !== undefined && stored) {
        const offset = offsets.get(key) ?? 0;
        const added = newsOfText(event, stored, offset);
        if (added === undefined) return undefined;
        offsets.set(key, offset + (isFragment(event) ? String(event.delta ?? '').length : 0));
        news.push(added);
      } else {
        const digest = digestOf(event);
        const count = unmet.get(digest) ?? 0;
        if (count > 0) unmet.set(digest, count - 1);
        news.push(count > 0 ? null : event);
      }
    }
    const isWhole =
      [...this.#others.values()].every(({ type, digest }) => isState(type) || unmet.get(digest) === 0) &&
      [...this.#texts].every(([key, { length }]) => (offsets.get(key) ?? -1) >= length);
    // A stream that lacks something stored, and has something else in its place, went another way.
    const addsOnlyState = news.every((event) => event === null || isState(event.type));
    return news[0] === null && (isWhole || addsOnlyState) ? { news, isWhole } : undefined;
  }
}

/** What an event adds to a stored text, of which `offset` characters came before it. Undefined if it contradicts that text. */
function newsOfText(event: SourceEvent, stored: StoredText, offset: number): SourceEvent | null | undefined {
  if (stored.state === 'joined') return null;
  if (event.type.endsWith('_END')) {
    if (offset < stored.length) return undefined;
    return stored.state === 'open' || offset > stored.length ? event : null;
  }
  if (!isFragment(event)) return null;
  const delta = String(event.delta ?? '');
  const known = delta.slice(0, Math.max(stored.length - offset, 0));
  const isAsSent = stored.text.length === stored.length;
  if (isAsSent && !stored.text.startsWith(known, offset)) return undefined;
  if (known.length === delta.length) return null;
  return stored.state === 'ended' ? undefined : { ...event, delta: delta.slice(known.length) };
}
