import type { Answer, Part } from './shapes.js';

const WHOLE_PARTS = ['tool-call', 'tool-result', 'file', 'source'];
const DELTAS: Record<string, 'text' | 'reasoning'> = { 'text-delta': 'text', 'reasoning-delta': 'reasoning' };

/** Joins the parts of a model's stream into what the model would have answered without streaming. */
export class StreamedAnswer implements Answer {
  readonly content: Part[] = [];
  usage: Answer['usage'];
  providerMetadata: Answer['providerMetadata'];
  finishReason: unknown;
  response: Answer['response'];

  /** Returns the kind of text that the part adds, if it is a delta. */
  add(part: Part): 'text' | 'reasoning' | undefined {
    const kind = DELTAS[part.type];
    if (kind) {
      // A source may come in the middle of a sentence.
      const last = this.content.findLast(({ type }) => type !== 'source');
      if (last?.type === kind) last.text += part.delta ?? '';
      else this.content.push({ type: kind, text: part.delta ?? '' });
    } else if (WHOLE_PARTS.includes(part.type)) this.content.push(part);
    else if (part.type === 'response-metadata') this.response = { ...this.response, ...part };
    else if (part.type === 'finish') {
      this.usage = part.usage;
      this.providerMetadata = part.providerMetadata;
      this.finishReason = part.finishReason;
    }
    return kind;
  }
}
