import { nameOf } from '../values.js';
import type { Producer, Source } from './producer.js';

// OpenTelemetry's general conventions, which any span may use.

function inResource(key: string): Source {
  return (span) => span.resource[key];
}

function spanOrResource(...keys: string[]): Source[] {
  return [...keys, ...keys.map(inResource)];
}

/** A framework that leaves the history with OpenAI gives the id of the last response, which is another in every turn. */
const conversation: Source = (span) => nameOf(span.get('gen_ai.conversation.id'))?.replace(/^resp_.*/s, '');

export const openTelemetry: Producer = {
  recognizes: () => true,
  knows: () => false,
  sources: {
    thread: [conversation, 'session.id', ...['gen_ai.conversation.id', 'session.id'].map(inResource)],
    user: spanOrResource('user.id', 'enduser.id', 'enduser.pseudo.id'),
    // An SDK that was given no name makes one up.
    service: [({ resource }) => nameOf(resource['service.name'])?.replace(/^unknown_service.*/s, '')],
    release: spanOrResource('service.version'),
    environment: spanOrResource('deployment.environment.name', 'deployment.environment'),
  },
};
