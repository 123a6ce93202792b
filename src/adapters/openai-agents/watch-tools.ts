import { type Method, patch } from '../core/patch.js';
import { safely } from '../core/safely.js';
import { internally } from '../core/scope.js';
import type { Invocation } from './invocation.js';
import type { Item, Tool } from './tool-calls.js';

export interface WatchedTool extends Tool {
  inputGuardrails?: object[];
  outputGuardrails?: object[];
  timeoutErrorFunction?: Method;
}

/** Wraps those of a tool's functions that the hooks do not tell of. `current` gives the run that calls them. */
export function watchTool(tool: WatchedTool, current: () => Invocation | undefined): void {
  for (const guardrail of [...(tool.inputGuardrails ?? []), ...(tool.outputGuardrails ?? [])]) {
    patch("a tool's guardrail", guardrail, 'run', (original) => async (data: { toolCall: Item }) => {
      const verdict = await internally(() => original.call(guardrail, data));
      const denies = !('output' in data) && verdict?.behavior?.type === 'rejectContent';
      if (denies) safely(() => current()?.tools.deny(data.toolCall));
      return verdict;
    });
  }
  if (!tool.timeoutErrorFunction) return;
  patch('a tool', tool, 'timeoutErrorFunction', (original) => (context: unknown, error: unknown, ...rest) => {
    safely(() => current()?.failTool(error));
    return original(context, error, ...rest);
  });
}
