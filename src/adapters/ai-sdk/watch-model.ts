import type { Call } from './call.js';
import type { Prompt } from './shapes.js';

export interface Model {
  provider: string;
  modelId: string;
}

type Provider = Record<'languageModel' | 'embeddingModel', (id: string) => Model>;

export interface WithGateway {
  gateway: Provider;
}

/** The model that the SDK would use, also where it is given as an id. */
export function resolveModel(ai: WithGateway, kind: keyof Provider, given: Model | string): Model {
  const provider: Provider = Reflect.get(globalThis, 'AI_SDK_DEFAULT_PROVIDER') ?? ai.gateway;
  return typeof given === 'string' ? provider[kind](given) : given;
}

/** The same model, but that it reports to the call that `callOf` gives, if any. */
export function watchModel(model: Model, callOf: () => Call | undefined): Model {
  // A Proxy may not change what a frozen target returns, so the target is a new object that inherits from the model.
  return new Proxy(Object.create(model), {
    get(_, key) {
      const value = Reflect.get(model, key);
      if (key !== 'doGenerate' && key !== 'doStream' && key !== 'doEmbed') return value;
      return (options: Prompt) => {
        const request = { ...options, provider: model.provider, modelId: model.modelId };
        const execute = () => value.call(model, options);
        return callOf()?.model(request, execute) ?? execute();
      };
    },
  });
}
