// What the AI SDK's transport (src/chat) and `withTurn` (src/adapters/ai-sdk) agree on. It is here since the adapter must load without `ai`.

export const AI_SDK = 'ai-sdk';

/** What a browser-run tool gave. */
export type ToolOutput =
  | { toolCallId: string; state: 'output-available'; output: unknown }
  | { toolCallId: string; state: 'output-error'; errorText: string };

/** What the transport adds to the body of the SDK's request, under the key `turn`. */
export interface TurnRequest {
  /** The last `ui_turn` that the page has seen. */
  after: string | null;
  /** The ids of the user's messages in the body that are new, edited or to be answered again. */
  adds: string[];
  /** The ids of the messages that leave the chat. */
  removes: string[];
  outputs: ToolOutput[];
}

/** The `input` of a `ui_turn`. */
export interface TurnInput<Message = unknown> {
  messages?: Message[];
  removes?: string[];
  /** The id of the assistant's message that goes on. */
  continues?: string;
  outputs?: ToolOutput[];
}
