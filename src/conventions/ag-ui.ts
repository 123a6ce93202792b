import { isObject, type JsonObject } from '../core/json.js';
import type { AgentEvent } from '../events/event.js';

/** The flag of the start and of the end of an AG-UI run. See facts.ts for the others. */
export const AG_UI_RUN = 1 << 19;

const SOURCES: Record<string, unknown[]> = {
  agent_start: ['RUN_STARTED'],
  agent_complete: ['RUN_FINISHED', 'RUN_ERROR'],
};

/** Whether an event was made from the AG-UI event that begins or ends its run. */
export function boundsAgUiRun({ type, metadata: { ag_ui: origin } }: AgentEvent): boolean {
  return (
    isObject(origin) &&
    Object.hasOwn(SOURCES, type) &&
    Boolean(SOURCES[type]?.includes((origin as JsonObject).type))
  );
}
