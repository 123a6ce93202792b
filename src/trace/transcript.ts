import type { SpanMessageFragment } from './generated/graphql.js';

export type Part =
  | { type: 'text' | 'reasoning'; text: string }
  | { type: 'tool_call'; toolName: string | null; arguments: unknown }
  | { type: 'tool_result'; toolName: string | null; result: unknown }
  | { type: 'media'; mediaType: string | null; uri: string | null }
  | { type: 'source'; url: string | null; title: string | null };

export interface Message {
  role: string;
  parts: Part[];
}

/** Stands in the place of so many messages that have been shown. */
export interface Repeat {
  repeated: number;
}

/** Stands in the place of a list of tools that has been shown. Only the count is written as JSON. */
export class RepeatedTools implements Repeat {
  readonly repeated: number;
  readonly #tools: unknown[];

  constructor(tools: unknown[]) {
    this.repeated = tools.length;
    this.#tools = tools;
  }

  get tools(): unknown[] {
    return this.#tools;
  }
}

const PART_TYPES = {
  TextPart: 'text',
  ReasoningPart: 'reasoning',
  ToolCallPart: 'tool_call',
  ToolResultPart: 'tool_result',
  MediaPart: 'media',
  SourcePart: 'source',
} as const;

export function toMessage({ role, parts }: SpanMessageFragment): Message {
  return {
    role: role.toLowerCase(),
    parts: parts.map(({ __typename, ...part }) => ({ type: PART_TYPES[__typename], ...part }) as Part),
  };
}

/** The same for a value and its JSON text, since a framework may report one and send the other to its model. */
function spelling(value: unknown): string {
  if (typeof value !== 'string') return JSON.stringify(value);
  try {
    return JSON.stringify(JSON.parse(value));
  } catch {
    return JSON.stringify(value);
  }
}

function keyOf(role: string, part: Part): string {
  if (part.type === 'tool_call') return `call ${part.toolName} ${spelling(part.arguments)}`;
  if (part.type === 'tool_result') return `result ${spelling(part.result)}`;
  if (part.type === 'source') return `source ${part.url} ${part.title}`;
  return part.type === 'media' ? `media ${part.uri}` : `${role} ${part.type} ${part.text.trim()}`;
}

/**
 * Remembers what a trace has shown, because each model call is given the whole conversation again.
 * Parts are counted, so that a user's second "yes" is not taken for the first.
 */
export class Transcript {
  readonly #shown = new Map<string, number>();
  readonly #offered = new Map<string, RepeatedTools>();

  /** The tools that a call was offered, unless a call above had the same. */
  shortenTools(tools: unknown): unknown {
    if (!Array.isArray(tools)) return tools;
    const key = JSON.stringify(tools);
    const repeat = this.#offered.get(key);
    if (!repeat) this.#offered.set(key, new RepeatedTools(tools));
    return repeat ?? tools;
  }

  /** Notes what is shown in any case: a model's answer, or a tool's result. */
  add(messages: Message[]): void {
    for (const { role, parts } of messages) {
      for (const key of parts.map((part) => keyOf(role, part))) {
        this.#shown.set(key, (this.#shown.get(key) ?? 0) + 1);
      }
    }
  }

  /** A conversation without the parts that have been shown. From now on all of it counts as shown. */
  shorten(messages: Message[]): (Message | Repeat)[] {
    const met = new Map<string, number>();
    const isNew = (key: string) => {
      const count = (met.get(key) ?? 0) + 1;
      met.set(key, count);
      if (count <= (this.#shown.get(key) ?? 0)) return false;
      this.#shown.set(key, count);
      return true;
    };
    const shortened: (Message | Repeat)[] = [];
    for (const { role, parts } of messages) {
      const news = parts.filter((part) => isNew(keyOf(role, part)));
      const last = shortened.at(-1);
      if (news.length > 0) shortened.push({ role, parts: news });
      else if (last && 'repeated' in last) last.repeated++;
      else shortened.push({ repeated: 1 });
    }
    return shortened;
  }
}
