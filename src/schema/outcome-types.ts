import type { Usage as Amounts } from '../event-system/index.js';
import type { Builder } from './builder.js';

/** Defines what runs and spans both report: how they stand, and what they used. */
export function defineOutcomeTypes(builder: Builder) {
  const Status = builder.enumType('Status', {
    description: 'How a run or span stands.',
    values: {
      RUNNING: { description: 'It has begun and not ended.' },
      SUCCEEDED: { description: 'It ended and reported no failure.' },
      FAILED: { description: 'It ended with a failure or an error.' },
      CANCELLED: { description: 'It was cancelled.' },
      PAUSED: { description: 'It ended to wait for a person: neither a success nor a failure.' },
      ABANDONED: { description: 'No end event came. A late one repairs it.' },
    },
  });

  const Usage = builder.objectRef<Amounts>('Usage').implement({
    description: 'Tokens and cost, counted once. Null means "not reported", never zero.',
    fields: (t) => ({
      inputTokens: t.expose('inputTokens', {
        type: 'SafeInt',
        nullable: true,
        description: 'Tokens sent to models, cached ones included.',
      }),
      outputTokens: t.expose('outputTokens', {
        type: 'SafeInt',
        nullable: true,
        description: 'Tokens that models produced.',
      }),
      totalTokens: t.expose('totalTokens', {
        type: 'SafeInt',
        nullable: true,
        description: 'At least input plus output.',
      }),
      cachedInputTokens: t.expose('cachedInputTokens', {
        type: 'SafeInt',
        nullable: true,
        description: 'The part of `inputTokens` that was read from a cache.',
      }),
      cacheWriteTokens: t.expose('cacheWriteTokens', {
        type: 'SafeInt',
        nullable: true,
        description: 'The part of `inputTokens` that was written to a cache.',
      }),
      reasoningTokens: t.expose('reasoningTokens', {
        type: 'SafeInt',
        nullable: true,
        description: 'The part of `outputTokens` that was spent on reasoning.',
      }),
      cost: t.exposeFloat('cost', {
        nullable: true,
        description: 'What producers report and, where they report nothing, an estimate in US dollars.',
      }),
      estimatedCost: t.exposeFloat('estimatedCost', {
        nullable: true,
        description: 'The part of `cost` that comes from the price list.',
      }),
    }),
  });

  return { Status, Usage };
}

export type StatusRef = ReturnType<typeof defineOutcomeTypes>['Status'];
