import { isObject, type JsonObject, type JsonValue } from '../core/json.js';
import { dig, lookUp, nameOf, objectOf, parsed, type Value } from './values.js';

// What a model call holds beside its messages: the settings and tools in a provider's request, and the reason for
// finishing in its response.

/**
 * Only these count as settings. Producers keep them among much else, such as headers, keys and the
 * application's metadata, and a scoped token that may read prompts may read settings.
 */
const SETTING = new RegExp(
  `^(?:${[
    'temperature|top_[pk]|min_p|seed|n|choice_count|stop_sequences|\\w{1,20}_penalty|logit_bias|(?:top_)?logprobs',
    'max_(?:tokens|retries|tool_calls)|num_(?:ctx|predict)|stream|service_tier|truncation|verbosity',
    'tool_choice|parallel_tool_calls|reasoning(?:_effort)?|thinking(?:_config)?|safety_settings',
    'response_(?:format|mime_type|schema|modalities)|output_config|modalities|dimensions|encoding_formats?',
  ].join('|')})$`,
);

/** Other names for the settings that the GenAI conventions have a name for. */
const ALIASES: Record<string, string> = {
  max_output_tokens: 'max_tokens',
  max_completion_tokens: 'max_tokens',
  max_new_tokens: 'max_tokens',
  stop: 'stop_sequences',
  candidate_count: 'choice_count',
  streaming: 'stream',
};

/** Where a request may keep its settings and tools, beside its top level. */
const NESTED = 'kwargs config generationConfig generation_config inferenceConfig toolConfig options'.split(
  ' ',
);

function levelsOf(request: Value): JsonObject[] {
  return isObject(request) ? [request, ...NESTED.map((key) => objectOf(request[key]))] : [];
}

/** `maxOutputTokens` is `max_tokens`. Undefined for a key that is no setting. */
function settingName(key: string): string | undefined {
  if (key.length > 64) return undefined;
  const snake = key.replace(/\.|(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
  const name = lookUp(ALIASES, snake) ?? snake;
  return SETTING.test(name) ? name : undefined;
}

/** The settings in some requests, or in lists of their parameters. If two give one setting, the first wins. */
export function settingsIn(requests: Value[]): JsonObject | undefined {
  const settings: JsonObject = {};
  for (const [key, value] of requests.flatMap(levelsOf).flatMap((level) => Object.entries(level))) {
    const name = settingName(key);
    if (name && value !== null) settings[name] ??= parsed(value);
  }
  return Object.keys(settings).length > 0 ? settings : undefined;
}

/** A list of tools, each of which may be JSON text. Undefined for an empty list. */
export function toolList(tools: Value): JsonValue[] | undefined {
  return Array.isArray(tools) && tools.length > 0 ? tools.map(parsed) : undefined;
}

export function toolsIn(request: Value): JsonValue[] | undefined {
  return levelsOf(request)
    .map((level) => toolList(level.tools ?? level.functions))
    .find(Boolean);
}

const REASON_KEYS = ['finish_reason', 'finishReason', 'stop_reason', 'stopReason', 'done_reason'];

/** Keys that lead from a response, or from a framework's wrapping of one, towards its reason. */
const TOWARDS_REASON =
  'choices candidates generations generation_info generationInfo message kwargs response_metadata output outputs'.split(
    ' ',
  );
const REASON_DEPTH = 8;

/** Why a model stopped, in its provider's word. Of several choices, the first counts. */
export function finishReasonIn(response: Value, depth = 0): string | undefined {
  if (depth > REASON_DEPTH) return undefined;
  if (Array.isArray(response)) return finishReasonIn(response[0], depth + 1);
  const fields = objectOf(response);
  // OpenAI's Responses API gives a reason only for an answer that it cut short.
  const given = [...REASON_KEYS.map((key) => fields[key]), dig(fields, 'incomplete_details', 'reason')];
  let reason = given.map(nameOf).find(Boolean);
  for (const key of TOWARDS_REASON) {
    if (fields[key]) reason ??= finishReasonIn(fields[key], depth + 1);
  }
  return reason;
}
