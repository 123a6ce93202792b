import { nameOf } from '../values.js';
import type { Producer, Source } from './producer.js';

// OpenTelemetry's general conventions, which any span may use.

function spanOrResource(...keys: string[]): Source[] {
  return [
    ...keys,
    ...keys.map(
      (key): Source =>
        (span) =>
          span.resource[key],
    ),
  ];
}

export const openTelemetry: Producer = {
  recognizes: () => true,
  sources: {
    thread: spanOrResource('gen_ai.conversation.id', 'session.id'),
    user: spanOrResource('user.id', 'enduser.id', 'enduser.pseudo.id'),
    // An SDK that was given no name makes one up.
    service: [({ resource }) => nameOf(resource['service.name'])?.replace(/^unknown_service.*/s, '')],
    release: spanOrResource('service.version'),
    environment: spanOrResource('deployment.environment.name', 'deployment.environment'),
  },
};
