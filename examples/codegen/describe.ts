import type { ToolPayloadFragment } from './generated/graphql.js';

/** `__typename` narrows the payload to the fields of one event type. */
export function describe(payload: ToolPayloadFragment): string {
  switch (payload.__typename) {
    case 'ToolCallEvent':
      return `${payload.toolName} is called with ${JSON.stringify(payload.arguments)}`;
    case 'ToolResultEvent':
      return payload.success === false ? 'it failed' : 'it succeeded';
    default:
      return payload.__typename;
  }
}
