import { isObject, type JsonObject, type JsonValue } from '../../core/json.js';
import { dig, listOf, lookUp, nameOf, objectOf, type Value } from '../values.js';
import { OMITTED, type Part } from './message.js';
import { citedBy, sourcePart } from './sources.js';

// The parts of messages, as each provider spells them. Arguments and results that are JSON text stay
// text here, so that finding a title does not parse a conversation's every tool call.

/** Undefined means that the item is no such part, and null that it is one with nothing to show. */
type PartReader = (item: JsonObject) => Part | null | undefined;

/** What OpenInference and Google's instrumentation write in place of content that they were told to hide. */
const HIDDEN = new Set<Value>(['__REDACTED__', '<elided>']);

export function textPart(text: Value): Part | null {
  if (typeof text !== 'string' || text === '' || (text.length < 16 && HIDDEN.has(text))) return null;
  return /^data:[\w/+.-]{1,100};base64,\S*(?: \[\d+ characters left out\])?$/.test(text)
    ? mediaPart(null, text)
    : { type: 'text', text };
}

export function reasoningPart(text: Value): Part | null {
  const pieces = Array.isArray(text) ? text.map((piece) => dig(piece, 'text') ?? piece) : [text];
  const whole = pieces.filter((piece) => typeof piece === 'string').join('\n');
  return whole ? { type: 'reasoning', text: whole } : null;
}

/** `data` is a URL, or bytes in base64. */
export function mediaPart(type: Value, data: Value): Part {
  const given = typeof data === 'string' && data && !(data.length < 16 && HIDDEN.has(data)) ? data : null;
  const mediaType = nameOf(type) ?? /^data:([\w/+.-]{1,100})[;,]/.exec(given ?? '')?.[1] ?? null;
  const isBytes = given !== null && /^[\w+/=-]+$/.test(given.slice(0, 40));
  const uri = isBytes ? `data:${mediaType ?? 'application/octet-stream'};base64,${given}` : given;
  return { type: 'media', mediaType, uri: given?.endsWith(OMITTED) ? null : uri };
}

/** Whether something that cut or redacted a file has left its mark in the base64, or in the place of the file. */
export function isDamaged(uri: string | null): boolean {
  const head = /^data:[^,]{0,200};base64,/.exec(uri ?? '')?.[0];
  if (uri === null || !head) return uri?.startsWith('[') === true;
  return /[^\w+/=%\s-]|__REDACTED__/.test(uri.slice(head.length));
}

function anyMedia(item: JsonObject): Part {
  const inner = item.source ?? item.image_url ?? item.input_audio ?? item.file ?? item.image ?? item.data;
  const all = { ...item, ...objectOf(inner) };
  const type = all.mediaType ?? all.media_type ?? all.mimeType ?? all.mime_type;
  const places = [all.uri, all.url, all.file_url, all.fileUri, all.file_uri, inner, all.data, all.base64];
  const data = [...places, all.file_data, all.content, all.result, dig(all, 'image', 'url')];
  return mediaPart(
    type,
    data.find((each) => typeof each === 'string'),
  );
}

function callIdOf(item: JsonObject): string | null {
  const id = item.callId ?? item.call_id ?? item.toolCallId ?? item.tool_call_id;
  return nameOf(id ?? item.tool_use_id ?? item.toolUseId ?? item.id ?? item.ref) ?? null;
}

function toolNameOf(item: JsonObject): string | null {
  return nameOf(item.toolName ?? item.tool_name ?? item.name) ?? null;
}

export function toolCall(item: JsonObject): Part {
  const call = isObject(item.function) ? item.function : isObject(item.custom) ? item.custom : item;
  const given = call.arguments ?? call.args ?? call.input ?? call.action ?? null;
  return { type: 'tool_call', callId: callIdOf(item), toolName: toolNameOf(call), arguments: given };
}

/** A tool's result without the wrapping that a provider puts around a lone text or value. */
export function plainResult(result: Value): JsonValue {
  const only = Array.isArray(result) && result.length === 1 ? result[0] : result;
  if (!isObject(only)) return result ?? null;
  const isTyped =
    typeof only.type === 'string' && /^(?:error-|input_|output_)?(?:text|json)$/.test(only.type);
  const isBedrock = only !== result && Object.keys(only).length === 1;
  return (
    (isTyped || isBedrock ? (only.text ?? only.json ?? (isTyped ? only.value : null)) : null) ??
    result ??
    null
  );
}

export function toolResult(item: JsonObject): Part {
  const result = plainResult(item.result ?? item.response ?? item.output ?? item.content);
  return { type: 'tool_result', callId: callIdOf(item), toolName: toolNameOf(item), result };
}

const anyText: PartReader = (item) => textPart(item.text ?? item.content ?? item.refusal);
const anyReasoning: PartReader = (item) =>
  reasoningPart(item.text ?? item.thinking ?? item.reasoning ?? item.content) ??
  reasoningPart(item.summary ?? item.rawContent);

/** Parts that say what they are, in lower case, as the providers and the frameworks spell it. */
// biome-ignore format: a table reads best with one entry a line
const TYPES: [string, PartReader][] = [
  ['text input_text output_text refusal', anyText],
  ['reasoning thinking redacted_thinking redacted-reasoning reasoning_text', anyReasoning],
  ['tool_call tool-call tool_use tooluse function_call custom_tool_call server_tool_use server_tool_call mcp_tool_use mcp_call builtin-tool-call', toolCall],
  ['tool_result tool-result toolresult tool_call_response tool-return function_call_output function_call_result custom_tool_call_output server_tool_call_response server_tool_result mcp_tool_result web_search_tool_result', toolResult],
  ['media blob uri file image audio video document binary image_url input_image input_audio input_file image-url audio-url video-url document-url image_generation_call', anyMedia],
  ['source source-url source-document', sourcePart],
];
const BY_TYPE = Object.fromEntries(
  TYPES.flatMap(([types, read]) => types.split(' ').map((type) => [type, read])),
);

function bedrockMedia(kind: string): PartReader {
  return ({ format, source }) =>
    mediaPart(
      nameOf(format) && `${kind}/${format}`,
      dig(source, 'bytes') ?? dig(source, 's3Location', 'uri'),
    );
}

/** The parts of Gemini, Bedrock, Genkit and Haystack have no type. Their one key says what they are. */
const BY_KEY = Object.entries<PartReader>({
  functionCall: toolCall,
  function_call: toolCall,
  functionResponse: toolResult,
  function_response: toolResult,
  inlineData: anyMedia,
  inline_data: anyMedia,
  fileData: anyMedia,
  file_data: anyMedia,
  toolUse: toolCall,
  toolResult,
  toolRequest: toolCall,
  toolResponse: toolResult,
  media: (item) => mediaPart(item.contentType, item.url),
  tool_call: toolCall,
  tool_call_result: (item) => toolResult({ ...objectOf(item.origin), result: item.result ?? null }),
  reasoning: (item) => reasoningPart(item.reasoning_text),
  reasoningContent: (item) => reasoningPart(dig(item, 'reasoningText', 'text')),
  citationsContent: (item) =>
    textPart(
      listOf(item.content)
        .map((piece) => nameOf(dig(piece, 'text')))
        .join(''),
    ),
  image: bedrockMedia('image'),
  video: bedrockMedia('video'),
  document: bedrockMedia('application'),
});

/** A part that names its type, or undefined if the item is none. */
export function typedPart(item: JsonObject): Part | null | undefined {
  return lookUp(BY_TYPE, item.type ?? item.part_kind)?.(item);
}

function readPart(item: JsonValue): Part | null | undefined {
  if (!isObject(item)) return textPart(typeof item === 'number' ? String(item) : item);
  const typed = typedPart(item);
  if (typed !== undefined) return typed;
  if (typeof item.text === 'string') return item.thought ? reasoningPart(item.text) : textPart(item.text);
  if (typeof item.reasoning === 'string') return reasoningPart(item.reasoning);
  for (const [key, read] of BY_KEY) if (isObject(item[key])) return read(item[key]);
  return undefined;
}

/** The parts of a message's content, which is one text, one part or a list of either. A text is followed by its sources. */
export function readParts(content: Value): Part[] {
  if (content == null) return [];
  const parts: Part[] = [];
  for (const item of Array.isArray(content) ? content : [content]) {
    const part = readPart(item);
    if (part) parts.push(part);
    if (part?.type !== 'text' || !isObject(item)) continue;
    for (const source of citedBy(objectOf(item.citationsContent ?? item))) parts.push(source);
  }
  return parts;
}
