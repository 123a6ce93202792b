import { AI_SDK } from '../../client/turns/ai-sdk-turn.js';
import { quote } from '../../core/errors.js';
import type { Chunk } from '../../events/chat.js';
import type { ChatProtocol } from '../core/chunk-writer.js';

/** What the chat needs of the module `ai`. The app's own copy knows which chunks its pages can read. */
export interface UiSdk {
  uiMessageChunkSchema: unknown;
  asSchema(schema: unknown): { validate(value: unknown): PromiseLike<{ success: boolean }> };
  safeValidateUIMessages(options: { messages: unknown }): Promise<{ success: boolean }>;
}

export const UI_PROTOCOL: ChatProtocol = {
  name: AI_SDK,
  deltaOf({ type, id, toolCallId }) {
    if (type === 'tool-input-delta')
      return { stream: `tool ${toolCallId}`, field: 'inputTextDelta', slow: true };
    const isText = type === 'text-delta' || type === 'reasoning-delta';
    return isText ? { stream: `${type} ${id}`, field: 'delta' } : undefined;
  },
};

const NAMES_A_CALL = [
  'tool-approval-request',
  'tool-output-available',
  'tool-output-error',
  'tool-output-denied',
];

/** Refuses the chunks of a run at which the SDK would throw in every browser, now and at each later load. */
export class ChunkCheck {
  /** The texts, reasonings and tool inputs that have started and not ended. */
  readonly #open = new Set<string>();
  /** The last chunk that began or completed each tool call's input. */
  readonly calls = new Map<unknown, Chunk>();

  /** @param goesOn Whether the message began earlier, so that it may have calls that were not seen here. */
  constructor(
    private readonly sdk: UiSdk,
    private readonly goesOn: boolean,
  ) {}

  /** Resolves to the chunk as a browser would get it. */
  async accept(given: unknown): Promise<Chunk> {
    if (typeof Object(given).type !== 'string')
      throw new TypeError(
        'run.send takes a stream of UI message chunks, such as result.toUIMessageStream().',
      );
    const chunk: Chunk = JSON.parse(JSON.stringify(given));
    const { success } = await this.sdk.asSchema(this.sdk.uiMessageChunkSchema).validate(chunk);
    const problem = success
      ? this.#problemOfOrder(chunk)
      : 'the AI SDK knows no such chunk, or not with these fields. A type of your own begins with "data-"';
    if (problem)
      throw new TypeError(`run.send refused a chunk of the type ${quote(chunk.type)}: ${problem}.`);
    return chunk;
  }

  #problemOfOrder(chunk: Chunk): string | undefined {
    const { type, id, toolCallId } = chunk;
    if (type.startsWith('tool-input-') && type !== 'tool-input-delta') this.calls.set(toolCallId, chunk);
    if (NAMES_A_CALL.includes(type) && !this.goesOn && !this.calls.has(toolCallId))
      return `no tool call has the id ${quote(toolCallId)}`;
    const [, kind, step] = /^(text|reasoning|tool-input)-(start|delta|end)$/.exec(type) ?? [];
    if (!kind) return undefined;
    const partId = kind === 'tool-input' ? toolCallId : id;
    const key = `${kind} ${partId}`;
    if (step === 'start') this.#open.add(key);
    if (!this.#open.has(key)) return `no "${kind}-start" with the id ${quote(partId)} is open`;
    if (step === 'end') this.#open.delete(key);
    return undefined;
  }
}
