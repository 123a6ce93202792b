import { findProvider } from '@pydantic/genai-prices';

/** A model's name, and who served it: a provider's id in the price list, {@link LOCAL}, or null if unknown. */
export interface ServedModel {
  provider: string | null;
  model: string;
}

/** The user's own machine, for which no list price holds. */
export const LOCAL = 'local';

/** Spellings that the price list does not know, or would take for another provider. The first match counts. */
const PROVIDERS: [RegExp, string][] = [
  [/ollama|lm[-_ ]?studio|vllm|sglang|llama[-_.]?(?:cpp|file)|gpt4all|^local|^mlx/, LOCAL],
  [/azure|^az\./, 'azure'],
  [/bedrock|^aws/, 'aws'],
  [/vertex|^gcp\./, 'google'],
  [/^x[-_]?ai\b/, 'x-ai'],
  [/^together(?:[-_]?ai)?\b/, 'together'],
  [/^fireworks/, 'fireworks'],
];

/** Their clients are often pointed at other servers, so their name on a call does not prove who served it. */
const CLIENTS = new Set(['openai', 'anthropic', 'google']);

/** As a prefix, as in `deepseek/deepseek-r1`, these may say only who made a model that anyone can run. */
const MAKERS = new Set([
  ...CLIENTS,
  'deepseek',
  'mistral',
  'meta',
  'cohere',
  'x-ai',
  'moonshotai',
  'minimax',
]);

const OPENAI_NAME = /^(?:gpt-(?!oss)|chatgpt-|o\d|ft:|codex-|computer-use|text-embedding-(?:3|ada))/;

/** Names that only a paid API answers to, so that the name alone tells the price. */
const PAID_NAME =
  /^(?:claude-|gemini-|grok-|voyage-|accounts\/fireworks\/|@cf\/|deepseek-(?:chat|reasoner)$|[\w-]+tral[\w-]*-latest$)/;

/** Such as `us.anthropic.claude-…`, `amazon.nova-pro-v1:0`, or an ARN that ends in one. */
const BEDROCK_ID = /^(?:arn:aws[\w-]*:bedrock:|(?:[a-z-]+\.)?[a-z][a-z\d]*\.[a-z])/;

export function isBedrockId(model: string): boolean {
  return BEDROCK_ID.test(model);
}

// biome-ignore format: a table reads best with one entry a line
const BEDROCK_MAKERS: [RegExp, string][] = [
  [/^(?:nova|titan)-/, 'amazon'],
  [/^llama/, 'meta'],
  [/^\w+tral-/, 'mistral'],
  [/^(?:command|embed)-/, 'cohere'],
  [/^jamba-/, 'ai21'],
  [/^r1-/, 'deepseek'],
];

/** A Bedrock id with its maker, which OpenLLMetry cuts off: `nova-pro-v1:0` is `amazon.nova-pro-v1:0`. */
export function withMaker(model: string): string {
  const maker = BEDROCK_MAKERS.find(([pattern]) => pattern.test(model))?.[1];
  return maker ? `${maker}.${model}` : model;
}

/** The provider that a producer means by a name such as `groq.chat`. Null for a name that is no provider's. */
export function providerOf(spelling: string): string | null {
  const listed = findProvider({ providerId: spelling })?.id;
  if (listed === spelling) return listed;
  const known = PROVIDERS.find(([pattern]) => pattern.test(spelling))?.[1];
  // Some producers give the host of the provider's API.
  const byHost = () => findProvider({ providerApiUrl: `https://${spelling}/` });
  return known ?? (findProvider({ providerId: spelling.split('.')[0] }) ?? byHost())?.id ?? null;
}

/** Takes the provider out of a lower-case name such as `groq/llama-3.3-70b`, `openai:gpt-4o` or a Bedrock id. */
export function servedModel(provider: string | null, model: string): ServedModel {
  const path = /^(?:models|(?:projects\/.*)?publishers\/[^/]+\/models|converse|invoke)\/(.+)/.exec(model);
  if (path) return servedModel(provider, path[1] as string);
  const isOpen = provider === null || CLIENTS.has(provider);
  if (isBedrockId(model) && (isOpen || provider === 'aws')) {
    return { provider: 'aws', model: model.slice(model.lastIndexOf('/') + 1) };
  }
  const [, prefix, rest] = /^([\w.-]+)(?:\/|:(?=[a-z].*-))(.+)/.exec(model) ?? [];
  const named = prefix === undefined ? null : providerOf(prefix);
  if (named === null || rest === undefined) return { provider, model };
  if (isOpen) return servedModel(MAKERS.has(named) ? provider : named, rest);
  return named === provider ? servedModel(provider, rest) : { provider, model };
}

/** Whose prices may hold for a model, the likeliest first. Null stands for whoever the name belongs to. */
export function sellersOf({ provider, model }: ServedModel): (string | null)[] {
  if (provider === LOCAL) return [];
  if (provider !== null && !CLIENTS.has(provider)) return [provider];
  // OpenAI publishes gpt-oss and does not serve it.
  const own = provider === null || model.startsWith('gpt-oss') ? [] : [provider];
  if (OPENAI_NAME.test(model)) return [...own, 'openai'];
  return PAID_NAME.test(model) ? [...own, null] : own;
}
