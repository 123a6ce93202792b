import { CANCELLED, type Outcome, PAUSED } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { lookUp, nameOf, type Value } from '../values.js';
import { msUntilDate, type Producer } from './producer.js';

// Mastra's OpenTelemetry exporter. Model calls and tools use the GenAI conventions. Every other span has its
// content in `mastra.TYPE.input` and `mastra.TYPE.output`.

/** The types whose content is a conversation. Processors and chunks only repeat pieces of it. */
const CONVERSATIONS = /^(?:agent_run|workflow_run|model_generation|model_step)$/;

const STATUSES: Record<string, Outcome> = { suspended: PAUSED, paused: PAUSED, canceled: CANCELLED };

function ofType(span: TraceSpan, field: string, types = CONVERSATIONS): Value {
  const type = nameOf(span.get('mastra.span.type')) ?? '';
  return types.test(type) ? span.json(`mastra.${type}.${field}`) : undefined;
}

export const mastra: Producer = {
  recognizes: (span) => span.uses('mastra'),
  // Guardrails are processors.
  isInternal: (span) => /^(?:processor|scorer)_/.test(nameOf(span.get('mastra.span.type')) ?? ''),
  sources: {
    // A resource is whoever owns the conversation. A sub-agent is given one that Mastra makes up.
    user: [
      'user.id',
      'mastra.metadata.userId',
      (span) => (span.hasLocalParent ? undefined : span.get('mastra.metadata.resourceId')),
    ],
    // Unless the application overrides it, `service.version` is Mastra's own.
    release: ['mastra.metadata.release'],
    tags: ['mastra.tags'],
    input: [(span) => ofType(span, 'input')],
    output: [(span) => ofType(span, 'output')],
    firstTokenMs: [msUntilDate('mastra.completion_start_time')],
  },
  outcome: (span) => lookUp(STATUSES, ofType(span, 'status', /^workflow_(?:run|step)$/)),
  metadata: (span) => span.under('mastra.metadata.'),
  plumbing: /^(?:runId|toolCallId|toolName|headers|body|modelMetadata|providerMetadata)$/,
  // A model call's own span has no output. The step around it has.
  fromParent: (_span, parent, kind) =>
    kind === 'model' ? { output: ofType(parent, 'output', /^model_step$/) } : {},
};
