// A tool's part also changes without a chunk: when its user answers it, and when its turn ends without it.
import { type DynamicToolUIPart, isToolUIPart, type ToolUIPart, type UIMessage } from 'ai';
import type { ToolOutput } from '../client/turns/ai-sdk-turn.js';
import type { ChatApproval } from '../client/turns/chat-log.js';

export type ToolPart = ToolUIPart | DynamicToolUIPart;

const UNFINISHED = 'The turn ended before this tool did.';

export function toolPartsOf(message: UIMessage | undefined): ToolPart[] {
  return message?.parts.filter(isToolUIPart) ?? [];
}

/** The same message if `change` gives nothing for any of its tools. */
function changeTools(message: UIMessage, change: (part: ToolPart) => object | undefined): UIMessage {
  const parts = message.parts.map((part) => {
    const changes = isToolUIPart(part) && change(part);
    return changes ? ({ ...part, ...changes } as ToolPart) : part;
  });
  return parts.every((part, index) => part === message.parts[index]) ? message : { ...message, parts };
}

export function withApprovals(message: UIMessage, approvals: readonly ChatApproval[]): UIMessage {
  return changeTools(message, ({ state, approval }) => {
    const answer = state === 'approval-requested' && approvals.find(({ id }) => id === approval.id);
    if (!answer || answer.granted === null) return undefined;
    const given = { approved: answer.granted, reason: answer.comment ?? undefined };
    return { state: 'approval-responded', approval: { ...approval, ...given } };
  });
}

export function withOutputs(message: UIMessage, outputs: readonly ToolOutput[]): UIMessage {
  return changeTools(message, ({ state, toolCallId }) => {
    const waits = state === 'input-available' || state === 'approval-responded';
    return waits ? outputs.find((output) => output.toolCallId === toolCallId) : undefined;
  });
}

/** The outputs that a browser has added to its copy of a stored message. */
export function newOutputs(stored: UIMessage | undefined, own: UIMessage | undefined): ToolOutput[] {
  const waiting = toolPartsOf(stored).filter(({ state }) => !state.startsWith('output-'));
  return toolPartsOf(own).flatMap((part): ToolOutput[] => {
    const { toolCallId } = part;
    if (!waiting.some((each) => each.toolCallId === toolCallId)) return [];
    if (part.state === 'output-error') return [{ toolCallId, state: part.state, errorText: part.errorText }];
    return part.state === 'output-available' ? [{ toolCallId, state: part.state, output: part.output }] : [];
  });
}

/** Ends the tools that will never get a result. The SDK refuses to send a model a history that has one. */
export function withToolsEnded(message: UIMessage): UIMessage {
  return changeTools(message, ({ state, approval, input }) => {
    if (state.startsWith('output-')) return undefined;
    if (approval && !approval.approved)
      return { state: 'output-denied', approval: { ...approval, approved: false } };
    return { state: 'output-error', input: input ?? {}, errorText: UNFINISHED };
  });
}

/** Only the last message can still be answered. */
export function withEarlierToolsEnded<Message extends UIMessage>(messages: readonly Message[]): Message[] {
  return messages.map((message, index) =>
    index < messages.length - 1 ? (withToolsEnded(message) as Message) : message,
  );
}
