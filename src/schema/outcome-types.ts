import type { Usage as Amounts } from '../event-system/index.js';
import { builder } from './builder.js';

export const Status = builder.enumType('Status', {
  description: 'How a run or span stands.',
  values: {
    RUNNING: { description: 'It has begun and not ended.' },
    SUCCEEDED: { description: 'It ended and reported no failure.' },
    FAILED: { description: 'It ended with a failure or an error.' },
    CANCELLED: { description: 'It was cancelled.' },
    ABANDONED: { description: 'No end event came. A late one repairs it.' },
  },
});

export const Usage = builder.objectRef<Amounts>('Usage').implement({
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
    cost: t.exposeFloat('cost', { nullable: true, description: "In the producer's currency." }),
  }),
});
