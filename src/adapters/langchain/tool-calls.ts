// LangChain's callbacks tell only of the tools that it runs. This finds the others in messages: one that the provider
// runs, that waits for approval or is denied, that does not exist, or whose arguments do not fit its schema.

import type { Details } from '../core/outcome.js';
import { outcomeOf, parsed, toolOutcomeOf } from '../core/outcome.js';
import type { Span } from '../core/span.js';
import type { Message, ToolCall } from './messages.js';

function record(parent: Span, { id, name, args }: ToolCall, outcome: Details): void {
  parent.child({ kind: 'tool', name, details: { call_id: id, arguments: args } }).end(outcome);
}

/** How a tool ended, by the message that answers its call. */
export function outcomeOfMessage({ content, status }: Message): Details {
  return status === 'error' ? outcomeOf(content) : toolOutcomeOf(parsed(content));
}

/** Records the tools that the provider ran for an answer. */
export function recordProviderTools(parent: Span, message: Message | undefined): void {
  const blocks = message?.contentBlocks ?? [];
  for (const call of blocks.filter(({ type }) => type === 'server_tool_call')) {
    const { status, output } = blocks.find(({ toolCallId }) => toolCallId && toolCallId === call.id) ?? {};
    record(parent, call, status === 'error' ? outcomeOf(output ?? 'The tool failed.') : { result: output });
  }
}

/** The messages in what a node returns: an update of the state, a `Command` with one, or a list of those. */
function messagesIn(output: unknown): Message[] {
  if (Array.isArray(output)) return output.flatMap(messagesIn);
  const { messages, update, tool_call_id } = Object(output);
  if (tool_call_id) return [output as Message];
  return messages || update ? messagesIn(messages ?? update) : [];
}

/** The calls that have no answer when a graph's node begins. */
export class WaitingCalls {
  #calls: ToolCall[];

  constructor(
    private readonly node: Span,
    state: unknown,
    /** The node is an agent's middleware, which answers a call only to refuse it. */
    private readonly isMiddleware: boolean,
  ) {
    const { lg_tool_call: sent, messages } = Object(state);
    const history: Message[] = Array.isArray(messages) ? messages : [];
    const at = history.findLastIndex((message) => !message?.tool_call_id);
    const answered = history.slice(at + 1).map((message) => message.tool_call_id);
    this.#calls = sent ? [sent] : (history[at]?.tool_calls ?? []).filter(({ id }) => !answered.includes(id));
  }

  /** Notes that a tool has begun. One that is called with its arguments alone has no id. */
  started(name: string | undefined, id: string | undefined): void {
    this.#calls = this.#calls.filter((call) => (id ? call.id !== id : call.name !== name));
  }

  /** Records the calls that the node has answered without running a tool. */
  answer(output: unknown): void {
    const answers = this.#calls.length > 0 ? messagesIn(output) : [];
    for (const call of this.#calls) {
      const answer = answers.find(({ tool_call_id }) => tool_call_id === call.id);
      if (answer)
        record(this.node, call, this.isMiddleware ? { outcome: 'cancelled' } : outcomeOfMessage(answer));
    }
  }

  /** Records the calls as waiting, since the node has stopped to ask a person. */
  pause(): void {
    for (const call of this.#calls) record(this.node, call, { outcome: 'paused' });
  }
}
