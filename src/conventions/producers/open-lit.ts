import type { Producer } from './producer.js';

// OpenLIT. It uses the GenAI conventions, and gives the cost 0 to a model that its own price list lacks.

export const openLit: Producer = {
  recognizes: (span) => span.scope.startsWith('openlit') || span.resource['telemetry.sdk.name'] === 'openlit',
  knows: () => false,
  sources: {},
  correctUsage: (usage) => (usage.cost === 0 ? { ...usage, cost: undefined } : usage),
};
