import { seeded } from '../support/random.js';

const WORDS = ['Porto', ' is', ' 21 °C', ' ☀️', '\n\n', ' "quoted"', ' \\', '\u0000', ''];

/** The chunks of one answer, with parts of every kind that overlap as those of merged streams do. */
export function randomChunks(seed) {
  const { below, chance, pick } = seeded(seed);
  const some = (make) => Array.from({ length: 1 + below(3) }, make);
  const text = (kind, id) => [
    { type: `${kind}-start`, id },
    ...some((_, index) => ({
      type: `${kind}-delta`,
      id,
      delta: pick(WORDS),
      ...(chance(0.2) && { providerMetadata: { test: { index } } }),
    })),
    { type: `${kind}-end`, id },
  ];
  const tool = (toolCallId) => {
    const call = { toolCallId, ...(chance(0.3) && { dynamic: true }) };
    return [
      { type: 'tool-input-start', ...call, toolName: 'weather' },
      ...['{"city":"Por', 'to"}'].map((inputTextDelta) => ({
        type: 'tool-input-delta',
        toolCallId,
        inputTextDelta,
      })),
      { type: 'tool-input-available', ...call, toolName: 'weather', input: { city: 'Porto' } },
      chance(0.7)
        ? { type: 'tool-output-available', ...call, output: { celsius: 21 } }
        : { type: 'tool-output-error', ...call, errorText: 'No forecast.' },
    ];
  };
  const others = (id) => [
    { type: 'data-card', id: 'card', data: { step: id } },
    { type: 'data-note', data: 'Looking…', transient: true },
    { type: 'source-url', sourceId: id, url: 'https://example.com/', title: 'Porto' },
    { type: 'file', mediaType: 'image/png', url: 'data:image/png;base64,AAAA' },
    { type: 'message-metadata', messageMetadata: { [id]: true } },
  ];
  const step = (id) => {
    // Providers use the same ids in each step.
    const parts = [
      text('text', '0'),
      chance(0.5) ? text('reasoning', '0') : tool(id),
      others(id).filter(() => chance(0.5)),
    ];
    const chunks = [];
    for (let left = parts; left.length > 0; left = left.filter((part) => part.length > 0))
      chunks.push(...pick(left).splice(0, 1));
    return [{ type: 'start-step' }, ...chunks, { type: 'finish-step' }];
  };
  return [
    { type: 'start', messageId: 'answer' },
    ...step('first'),
    ...step('second'),
    { type: 'finish', finishReason: 'stop', messageMetadata: { tokens: 7 } },
  ];
}
