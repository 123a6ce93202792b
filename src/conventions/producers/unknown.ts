import { isObject } from '../../core/json.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { ALL_MEASURES, hasTokens, type Measure, providerUsage, type Usage } from '../usage.js';
import { amountOf, dig, lookUp, nameOf, objectOf, type Value } from '../values.js';
import { on, type Producer, type Source, type TraceKind } from './producer.js';

// The fallback for a span that no producer knows. It goes by the words in the attributes' keys, so that
// `acme.llm.promptTokens` is the input tokens and `acme:output` the output. It never calls a span an agent,
// since a scoped token is shown an agent's request and answer.

type Meaning =
  | Measure
  | 'usageObject'
  | 'kind'
  | 'model'
  | 'responseModel'
  | 'provider'
  | 'tier'
  | 'tool'
  | 'request'
  | 'arguments'
  | 'response'
  | 'result';

/** A pattern for keys that end in one of these words, or in that and a word such as "value". */
const endingIn = (words: string) =>
  new RegExp(` (?:${words})(?: (?:value|body|data|text|json|content|messages))? $`);

const TOKENS = / tokens? /;
/** Limits, rates, prices, and parts that would be taken for their whole. */
const NO_COUNT =
  / (?:max|min|limit|ratelimit|budget|remaining|per|rate|time|first|ms|cost|price|usd|estimated?|text|uncached|no|non|miss|5m|prediction|tool) /;

/** What a key with the word "token" counts. The first match holds. */
const COUNTS: [Measure | undefined, RegExp][] = [
  ['hourCacheWrite', / 1h /],
  ['cachedAudioInput', /^(?=.* cached? )(?=.* audio )/],
  ['cacheWrite', /^(?=.* cached? )(?=.* (?:write|creation) )/],
  ['cachedInput', / cached? /],
  ['audioOutput', /^(?=.* (?:output|completion) )(?=.* audio )/],
  ['audioInput', / audio /],
  [undefined, / (?:image|video) /],
  ['reasoning', / (?:reasoning|thinking|thoughts?) /],
  ['input', / (?:input|prompt|in) /],
  ['output', / (?:output|completion|candidates|out) /],
  ['total', / (?:total|used) /],
];

/** What any other key means. The first match holds. */
const MEANINGS: [Meaning | undefined, RegExp][] = [
  [undefined, / headers? /],
  ['usageObject', / (?:usage|usage metadata|usage details|tokens|token counts?) $/],
  // A bare "cost" may be that of anything, in any currency.
  ['cost', / (?:cost usd|usd cost|usage (?:total )?cost) $/],
  ['kind', / (?:span ?(?:type|kind)|(?:observation|run) type|subtype) $/],
  ['responseModel', / response model(?: name| id)? $/],
  ['model', / model(?: name| id)? $/],
  ['provider', / (?:provider|vendor)(?: name)? $/],
  ['tier', / service tier $/],
  ['tool', / tool (?:call )?name $/],
  ['response', endingIn('outputs?|response|completion|answer|reply')],
  ['result', endingIn('results?')],
  ['request', endingIn('inputs?|prompt|messages|request|question')],
  ['arguments', endingIn('args|arguments|parameters|query')],
];

const KINDS: Record<string, TraceKind> = { llm: 'model', generation: 'model', model: 'model', tool: 'tool' };

/** Every span of a library has the same few keys, so each is worked out once. */
const meanings = new Map<string, Meaning | undefined>();
const [REMEMBERED_KEYS, KEY_LENGTH] = [4096, 128];

function meaningOf(key: string): Meaning | undefined {
  if (key.length > KEY_LENGTH) return undefined;
  if (meanings.has(key)) return meanings.get(key);
  const spaced = ` ${key.replace(/[^a-zA-Z\d]+|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase()} `;
  const fits = ([, pattern]: [unknown, RegExp]) => pattern.test(spaced);
  const count = TOKENS.test(spaced) && !NO_COUNT.test(spaced) ? COUNTS.find(fits) : undefined;
  const [meaning] = count ?? MEANINGS.find(fits) ?? [];
  if (meanings.size >= REMEMBERED_KEYS) meanings.clear();
  meanings.set(key, meaning);
  return meaning;
}

/** The first of a span's keys that has each meaning. */
function keysOf(span: TraceSpan): Partial<Record<Meaning, string>> {
  const find = () => {
    const keys: Record<string, string> = {};
    for (const key of span.keys) {
      const meaning = meaningOf(key);
      // A system prompt is no request, and a flag such as `has_output` is no output.
      if (meaning && typeof (span.get(key) ?? false) !== 'boolean' && !/system.?prompt/i.test(key))
        keys[meaning] ??= key;
    }
    return keys;
  };
  return span.once('keys by meaning', find) as Partial<Record<Meaning, string>>;
}

function meant(span: TraceSpan, meaning: Meaning): Value {
  const key = keysOf(span)[meaning];
  return key === undefined ? undefined : span.json(key);
}

function content(...wanted: Meaning[]): (span: TraceSpan) => Value {
  return (span) =>
    wanted.map((each) => meant(span, each)).find((value) => value != null && typeof value !== 'number');
}

const [request, response] = [content('request'), content('response')];
const [given, returned] = [content('request', 'arguments'), content('response', 'result')];

function model(span: TraceSpan): Value {
  const named = meant(span, 'model') ?? dig(request(span), 'model');
  return typeof named === 'string' ? named : undefined;
}

const namedKind = (span: TraceSpan) => lookUp(KINDS, meant(span, 'kind'));

const isMeasure = (word: unknown): word is Measure => ALL_MEASURES.includes(word as Measure);

/** The tokens and cost in any attributes whose keys say so, or in an object of usage. */
export function guessedUsage(span: TraceSpan): Usage {
  // A step that only passes a model's response on has that response's usage too, and names no model itself.
  const answer = model(span) || namedKind(span) === 'model' ? response(span) : undefined;
  const inAnswer = dig(answer, 'usage') ?? dig(answer, 'usage_metadata') ?? dig(answer, 'usageMetadata');
  const object = [meant(span, 'usageObject'), inAnswer].find((each) => isObject(each));
  const usage = providerUsage(object);
  for (const [key, count] of Object.entries(objectOf(object))) {
    const meaning = meaningOf(`${key} tokens`);
    if (isMeasure(meaning)) usage[meaning] ??= amountOf(count);
  }
  for (const meaning of Object.keys(keysOf(span))) {
    if (isMeasure(meaning)) usage[meaning] ??= amountOf(meant(span, meaning));
  }
  return usage;
}

/** Parts that a key's words tell beyond doubt. A bare "audio" may be of the input or of the output. */
const PLAIN_PARTS: Meaning[] = ['cachedInput', 'cacheWrite', 'hourCacheWrite', 'reasoning'];

/** The cached and reasoning tokens among the attributes with a prefix, however their keys go on. */
export function guessedParts(span: TraceSpan, prefix: string): Usage {
  const usage: Usage = {};
  for (const key of span.keys) {
    const meaning = key.startsWith(prefix) ? meaningOf(key) : undefined;
    if (!isMeasure(meaning) || !PLAIN_PARTS.includes(meaning) || /image|video|audio/.test(key)) continue;
    usage[meaning] ??= amountOf(span.get(key));
  }
  return usage;
}

function kind(span: TraceSpan): TraceKind | undefined {
  const named = namedKind(span);
  if (named) return named;
  if ((model(span) ?? meant(span, 'responseModel')) && hasTokens(guessedUsage(span))) return 'model';
  return nameOf(meant(span, 'tool')) ? 'tool' : undefined;
}

const GENERAL = ['http', 'url', 'db', 'rpc', 'messaging', 'mcp', 'graphql', 'next', 'asgi', 'net', 'faas'];

/** Whether a span is a request, a query or a message in OpenTelemetry's general conventions, and no more. */
export function isGeneral(span: TraceSpan): boolean {
  return GENERAL.some((word) => span.uses(word)) && !span.uses('gen_ai') && !span.uses('llm');
}

/** The input of a step within a run is as likely a query or a document as the user's request. */
function spoken(read: (span: TraceSpan) => Value): Source {
  return (span, spanKind) =>
    spanKind === 'operation' && (span.hasLocalParent || isGeneral(span)) ? undefined : read(span);
}

export const unknown: Producer = {
  recognizes: () => true,
  kind,
  sources: {
    tool: [(span) => meant(span, 'tool')],
    model: [model],
    responseModel: [(span) => meant(span, 'responseModel') ?? dig(response(span), 'model')],
    provider: [(span) => meant(span, 'provider')],
    input: [spoken(request)],
    output: [spoken(response)],
    arguments: [given],
    result: [on('tool', returned)],
    tier: [(span) => meant(span, 'tier') ?? dig(response(span), 'service_tier')],
  },
};

/** What a span of any producer seems to have been given, and to have returned. */
export const guessedContent = { input: given, output: returned };
