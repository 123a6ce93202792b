import { isObject, type JsonObject } from '../core/json.js';
import { CHAT_TYPES } from '../events/chat.js';
import type { AgentEvent, Body } from '../events/event.js';
import { type CompiledFilter, compileFilter, type EventFilter } from '../events/filter.js';
import { spanRole } from '../events/roles.js';
import { containsText, hasText, mayHaveText, someText } from '../events/text/contains.js';
import { needleOf } from '../events/text/fold.js';
import { readContent, type SpanContent } from './content.js';
import { OWN_TAG } from './labels.js';
import type { Part } from './messages/message.js';
import { otelOf } from './traces/traced-events.js';
import { listOf, objectOf, parsed, type Value } from './values.js';

// What a search for text looks at in an event. That is all that a reader takes for content, and none of the
// plumbing around it: `eraseRuns` takes the same filter, and a word such as "assistant" must not match every run.

const anyOf = (words: string) => `(?:${words.trim().split(/\s+/).join('|')})`;

/** The namespaces of OpenTelemetry's conventions and of instrumentors. Other attributes are the application's own. */
const INSTRUMENTATION = new RegExp(
  `^${anyOf(`
    adk agent agent_loop ai anthropic asgi aws client cloud code db deployment embedding enduser error event exception
    faas gcp gen_ai genkit graph haystack hidden_params host http jsonrpc k8s langfuse langsmith lk llm lmnr logfire
    mastra mcp messaging metadata mlflow net network next openai openinference operation otel peer process pydantic_ai
    resource rpc server service session span spring strands telemetry terminal thread tool traceloop url
    user_agent`)}(?:[.:]|$)`,
);

/** Among those attributes, the ones with content have one of these words in their key. */
const CONTENT = new RegExp(
  `(?:^|[._:])${anyOf(`
    args arguments chat_ctx completion content documents? explanation inputs? llm_request llm_response messages? outputs?
    prompts? query result statement tags? text transcript variables`)}(?:$|[._])`,
  'i',
);

/** The keys, or last words of keys, under which a provider or a framework describes its data. */
const PLUMBING = new RegExp(
  `(?:^|[.:_])${anyOf(`
    id ids kind role type version environment model model_name provider status finish_?reasons? stop_reason
    usage usage_?metadata tokens response_metadata system_fingerprint service_tier media_?type mime_?type
    time timestamp created created_at lc object`)}$|[a-z]Id$`,
);

/** What says who speaks in a message, and what kind each part is. */
const MESSAGE_SHAPE = /^(?:role|type)$/;

/** What says how a chat's messages and chunks fit together. */
const CHAT_SHAPE =
  /^(?:protocol|opens|role|type|id|state|continues|removes|finishReason|mediaType)$|[a-z]Id$/;

/** JSON in base64, as LangSmith may send a whole prompt or completion. */
const ENCODED_JSON = /^(?:eyJ|W3s)/;

/** The end of such an attribute's key and the start of its value, in the skeleton of a stored body. */
export const ENCODED_CONTENT = /(?:mpt|ion)":"(?:eyj|w3s)/;

function partHasText(part: Part, needle: string): boolean {
  const { type, callId, mediaType, ...content } = part as JsonObject;
  return containsText(content, needle);
}

/** Whether the messages, arguments, result, settings or tool definitions of a span have a needle. */
export function contentHasText(content: SpanContent, needle: string): boolean {
  const messages = [...content.input, ...content.output];
  return (
    messages.some(({ parts }) => parts.some((part) => partHasText(part, needle))) ||
    containsText([content.arguments, content.result], needle) ||
    someText(
      [content.settings, content.toolDefinitions, content.rawInput, content.rawOutput],
      (text) => hasText(text, needle),
      PLUMBING,
    )
  );
}

/** In a value as it was recorded, such as a provider's whole request or a list of documents. */
function recordedHasText(value: Value, needle: string): boolean {
  return someText(parsed(value), (text) => !OWN_TAG.test(text) && hasText(text, needle), PLUMBING);
}

function attributesHaveText(attributes: Value, needle: string): boolean {
  return Object.entries(objectOf(attributes)).some(([key, value]) => {
    if (PLUMBING.test(key) || typeof value === 'boolean') return false;
    if (INSTRUMENTATION.test(key) && (typeof value === 'number' || !CONTENT.test(key))) return false;
    return someText(value, (text) => mayHaveText(text, needle)) && recordedHasText(value, needle);
  });
}

function traceHasText(event: AgentEvent, otel: JsonObject, needle: string): boolean {
  const attributes = [otel, ...listOf(otel.events)].map((each) => objectOf(each).attributes ?? null);
  const body = otel.body ?? null;
  if (containsText(objectOf(otel.status).message, needle)) return true;
  // Reading a span is slow, and most have the needle nowhere.
  const mayHave = (text: string) => mayHaveText(text, needle) || ENCODED_JSON.test(text);
  if (!someText([attributes, body], mayHave)) return false;
  return (
    attributes.some((each) => attributesHaveText(each, needle)) ||
    recordedHasText(body, needle) ||
    contentHasText(readContent([event]), needle)
  );
}

function detailsHaveText(event: AgentEvent, needle: string): boolean {
  const { details } = event;
  if (CHAT_TYPES.includes(event.type)) return someText(details, (text) => hasText(text, needle), CHAT_SHAPE);
  const family = spanRole(event.type)?.family;
  if (!family || family === 'TOOL' || !Array.isArray(details.messages)) return containsText(details, needle);
  if (!containsText(details, needle)) return false;
  const { messages, ...rest } = details;
  return (
    containsText(rest, needle) ||
    someText(messages, (text) => hasText(text, needle), MESSAGE_SHAPE) ||
    // A tool's arguments and result may have keys of the same names.
    contentHasText(readContent([event]), needle)
  );
}

/** Whether an event has a needle in its details, in its tags, or in the content of the traced span that it is part of. */
export function eventHasText(type: string, { details, metadata }: Body, needle: string): boolean {
  const event = { type, details, metadata } as AgentEvent;
  if (detailsHaveText(event, needle) || recordedHasText(metadata.tags, needle)) return true;
  const otel = otelOf(event);
  return isObject(otel) && traceHasText(event, otel, needle);
}

/** `compileFilter` for a filter that may have a `text`. */
export function compileSearch(filter: EventFilter | null | undefined): CompiledFilter {
  const { text, ...fields } = filter ?? {};
  const compiled = compileFilter(fields);
  if (!text) return compiled;
  const needle = needleOf(text);
  return {
    ...compiled,
    needle,
    matchesBody: (body, type) =>
      compiled.matchesBody?.(body, type) !== false && eventHasText(type, body, needle),
  };
}
