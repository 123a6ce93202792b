import type { SpanKind } from '../events/roles.js';

/** It reports a failure. A traced span's start may have this or one of the next two, since a trace tells the outcome there. */
export const FAILURE = 1 << 0;
/** Its span ended to wait for a person. */
export const PAUSES = 1 << 1;
/** Its span was cancelled or aborted. */
export const CANCELS = 1 << 2;
/** An `error` that is not recoverable. */
export const FATAL = 1 << 3;
/** It comes from a trace, so its links are complete and nothing about them is guessed. */
export const TRACED = 1 << 4;
/** Its parent belongs to the same trace and is not flagged remote, so it can be expected to arrive. */
export const AWAITS_PARENT = 1 << 5;
/** An end that describes its whole span better than the start does. Its facts replace the start's. */
export const COMPLETES = 1 << 6;
/** It holds a text of the user's that can be its run's title. */
export const TITLED = 1 << 7;
/** It holds a text of the assistant's that can be its run's answer. Streamed text does not set this. */
export const ANSWERS = 1 << 8;
/** It neither starts nor ends its span, but holds some of its messages, as a log record does. */
export const CONTENT = 1 << 9;
/** A traced model call or tool that names none, so that its `name` is only its span's. */
export const UNNAMED = 1 << 10;
/** A score that the holder of a scoped token gave. */
export const HOLDERS_SCORE = 1 << 11;
/** Its text is not for the run's user, as a guardrail's is not. On a start, that holds for all inside its span. */
export const INTERNAL = 1 << 12;
/** The agent or model call that it starts streams its text. */
export const STREAMS = 1 << 13;
/** A traced span that says what its run was asked, or what the run answered. It is then also TITLED, or ANSWERS. */
export const DECLARES_REQUEST = 1 << 14;
export const DECLARES_ANSWER = 1 << 15;
/** A traced span that only the fallback takes for a model call. The index keeps bits 16 to 24 for other flags. */
export const GUESSED = 1 << 26;

/** The key in `metadata` that marks a score, a stop, an answer or steering that the holder of a scoped token gave. */
export const BY_TOKEN = 'by_scoped_token';

/** The most characters in the id of a lease. */
export const LEASE_LENGTH = 64;

/** What is reported of tokens and cost, in this order. Input includes the two cache figures, and output the reasoning. */
export const MEASURES = [
  'input',
  'output',
  'total',
  'cost',
  'cachedInput',
  'cacheWrite',
  'reasoning',
] as const;

/** Parts of the measures that have rates of their own. They count for a call's price, and are not added up. */
export const RATED_PARTS = [
  'hourCacheWrite',
  'audioInput',
  'cachedAudioInput',
  'audioOutput',
  'imageInput',
  'imageOutput',
] as const;

/** What a call's price depends on beside its measures. */
export type Billing = Partial<Record<(typeof RATED_PARTS)[number], number>> & {
  /** Its service tier, if not the standard one. */
  tier?: string;
  /** Its figures are the sums of several calls. */
  isSum?: boolean;
};

/** A number for each of {@link MEASURES}, or null where it is not reported. Nulls at the end may be left out. */
export type Measures = (number | null)[];

/** The few values from a body that filters, spans and statistics need, so that they read no bodies. */
export interface Facts {
  flags: number;
  /** The tool, model, operation or external agent that the event names. For a score, its name. */
  name: string | null;
  /** A hash of the tool call's or task's id, or of a model's response id; 0 if there is none. */
  call: number;
  /** A 31-bit hash of a failure's innermost message, to know one that only repeats it; 0 if it gives none. */
  cause: number;
  usage: Measures | null;
  /** What few events have; null if there is nothing. */
  extra: ExtraFacts | null;
  /** It is never stored, and may be left out: then whoever wants these texts reads the body. */
  texts?: EventTexts | undefined;
}

/**
 * What `titleOf` and `answerOf` find in an event. A traced span is read as a whole, so only its start has these, and an
 * end that adds nothing to that start.
 */
export interface EventTexts {
  request: string | null;
  answer: string | null;
}

export const NO_TEXTS: EventTexts = { request: null, answer: null };

export interface ExtraFacts {
  /** The kind of a traced span, where the event's type says another. */
  kind?: SpanKind;
  /** The agent of a traced span, where the event's `agentName` differs. An empty string means none. */
  agent?: string;
  /** The thread of a traced span, where the event has no `threadId`. */
  thread?: string;
  /** Who served a model call, as the producer spells it. */
  provider?: string;
  /** The model that answered, where it differs from `name`. */
  model?: string;
  /** A 31-bit hash of the name of the library that traced a model call or a tool. */
  instrumentor?: number;
  /** For a traced span that nothing could be made of, the name of its library. */
  unreadLibrary?: string;
  billing?: Billing;
  /** For a traced event, the id of the user's own conventions that it was read by. */
  conventions?: number;
  /** A 31-bit hash of a tool call's arguments, whatever the order of their keys. */
  arguments?: number;
  /** For a traced failure, the `cause` that its error's class would have as a message. */
  errorClass?: number;
  /** Keys and values, at most 64 and `user`. */
  labels?: [key: string, value: string][];
  /** The lease under which a start says that its run is held. */
  lease?: string;
  /** A score's value. */
  score?: number;
}
