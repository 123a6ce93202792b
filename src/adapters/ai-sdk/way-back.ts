// Hands what users have sent to a run on to the AI SDK.
import type { Approval } from '../core/lease.js';
import type { RunHandle } from '../core/run-handle.js';
import { steeredPrompts } from '../core/steering.js';
import { partsOf } from './shapes.js';

/**
 * The messages with which a resumed run goes on: the conversation up to the pause, and the answers to its approvals.
 * Where the last message has an answer already, as when a browser sent it, the one that Eventail has stored replaces it.
 */
export function withAnswers<Message>(messages: Message[], approvals: Approval[]): Message[] {
  const last = Object(messages.at(-1));
  const earlier = last.role === 'tool' ? messages.slice(0, -1) : messages;
  const parts = messages.flatMap(partsOf);
  const answers = approvals.flatMap(({ id, granted, comment }) => {
    const request = parts.find((part) => part.type === 'tool-approval-request' && part.approvalId === id);
    if (!request || granted === null) return [];
    const ofCall = parts.filter((part) => part.toolCallId === request.toolCallId);
    if (ofCall.some((part) => part.type === 'tool-result')) return [];
    return {
      type: 'tool-approval-response',
      approvalId: id,
      approved: granted,
      ...(comment && { reason: comment }),
      ...(ofCall.some((part) => part.providerExecuted) && { providerExecuted: true }),
    };
  });
  if (answers.length === 0) return messages;
  const isReplaced = (id: string | undefined) => answers.some(({ approvalId }) => approvalId === id);
  const kept = last.role === 'tool' ? partsOf(last).filter((part) => !isReplaced(part.approvalId)) : [];
  return [...earlier, { ...(last.role === 'tool' && last), role: 'tool', content: [...kept, ...answers] }];
}

/** A `prepareStep` that adds the run's steering to the conversation, as messages of the user. Make one for each call. */
export function steeringOf(run: Pick<RunHandle, 'takeSteering'>) {
  const steer = steeredPrompts(run);
  return <Message>({ messages }: { messages: Message[] }) => ({ messages: steer(messages) });
}
