import { settingsIn } from '../../conventions/model-call.js';
import { billingDetails, providerUsage } from '../../conventions/usage.js';
import type { JsonObject } from '../../core/json.js';
import type { Details } from './outcome.js';

/**
 * A tool in any framework's or provider's shape. The rest of its fields are left out, since those of a
 * hosted MCP tool include its credentials.
 */
function definitionOf(given: unknown): Details {
  const tool = { ...Object(given), ...Object(given).function };
  return {
    name: tool.name ?? tool.toolName ?? tool.type,
    description: tool.description ?? tool.toolDescription,
    parameters: tool.parameters ?? tool.inputSchema ?? tool.input_schema ?? tool.inputJsonSchema,
  };
}

/** What a `model_request` says beside its messages. `options` is any object that has the call's settings among its keys. */
export function modelDetails(options: object | undefined, tools: unknown): Details {
  const list = Array.isArray(tools) ? tools : [];
  // Gemini puts all functions in one tool.
  const definitions = list.flatMap((tool) => tool?.functionDeclarations ?? tool).map(definitionOf);
  return {
    settings: settingsIn([options as JsonObject]),
    tool_definitions: definitions.length > 0 ? definitions : undefined,
  };
}

/** What a `model_response` says of the rates that apply, from a call's service tier and its provider's own usage. */
export function ratesOf(tier: unknown, ...usages: unknown[]): Details {
  const usage = Object.assign({}, ...usages.map((each) => providerUsage(each as JsonObject)));
  return billingDetails(typeof tier === 'string' ? { ...usage, tier } : usage);
}
