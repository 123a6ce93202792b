import type { RunHandle } from './run-handle.js';

export interface UserMessage {
  role: 'user';
  content: string;
}

/**
 * Returns a function that adds a run's steering to the prompt of each step of one call. A framework may build each
 * prompt anew, without what was added to the last, so a text is put back in its place unless it is still there.
 */
export function steeredPrompts(
  run: Pick<RunHandle, 'takeSteering'>,
): <Message>(prompt: Message[]) => (Message | UserMessage)[] {
  const taken: { at: number; message: UserMessage }[] = [];
  return <Message>(prompt: Message[]) => {
    const steered: (Message | UserMessage)[] = [...prompt];
    for (const { at, message } of taken) if (!steered.includes(message)) steered.splice(at, 0, message);
    for (const content of run.takeSteering()) {
      const message = { role: 'user', content } as const;
      taken.push({ at: steered.length, message });
      steered.push(message);
    }
    return steered;
  };
}
