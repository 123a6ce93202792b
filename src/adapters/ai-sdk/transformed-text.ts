import type { Span } from '../core/span.js';
import type { Answer, Part } from './shapes.js';

export function hasTransforms(given: unknown): boolean {
  return [given ?? []].flat().length > 0;
}

/**
 * The text of a call whose caller transforms its stream. A transform may take out what the user must not see,
 * so the user's text is what comes out of the last one, and the model's own is internal.
 */
export class TransformedText {
  /** The model call of each step. The transforms may be a step behind the model. */
  readonly #models: Span[] = [];
  #step = 0;
  #text = '';

  addModel(model: Span): void {
    this.#models.push(model);
  }

  /** Takes a part that has passed the transforms. */
  read({ type, text = '' }: Part): void {
    if (type === 'start-step') this.#text = '';
    else if (type === 'finish-step') this.#step++;
    else if (type === 'text-delta') {
      this.#text += text;
      (this.#models[this.#step] ?? this.#models.at(-1))?.streamText(text);
    }
  }

  /** The last step's answer, with its text as the caller got it. */
  applyTo(answer: Answer): Answer {
    const others = answer.content.filter(({ type }) => type !== 'text');
    return { ...answer, content: this.#text ? [{ type: 'text', text: this.#text }, ...others] : others };
  }
}
