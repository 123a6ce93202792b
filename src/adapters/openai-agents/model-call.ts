import type { Details } from '../core/outcome.js';
import { outcomeOf } from '../core/outcome.js';
import type { Span } from '../core/span.js';
import type { Item } from './tool-calls.js';

/** The input guardrails of one run. By default the SDK asks the model while they are still running. */
export class InputGuard {
  /** Told once all have passed. */
  onPassed: (() => void) | undefined;
  #hasTripped = false;

  constructor(private left: number) {}

  get hasPassed(): boolean {
    return this.left <= 0 && !this.#hasTripped;
  }

  /** Takes the verdict of one guardrail. One that threw has not passed. */
  judge(passed: boolean): void {
    if (this.left <= 0) return;
    this.left--;
    this.#hasTripped ||= !passed;
    if (this.hasPassed) this.onPassed?.();
  }
}

/** A model call, which says nothing until the input guardrails have passed. */
export class ModelCall {
  readonly #held: { kind: 'text' | 'reasoning'; text: string }[] = [];

  constructor(
    readonly span: Span,
    private readonly guard = new InputGuard(0),
    private readonly onOutput?: (output: Item[]) => void,
  ) {
    guard.onPassed = () => {
      for (const { kind, text } of this.#held.splice(0)) span.stream(kind, text);
    };
  }

  stream(kind: 'text' | 'reasoning', text: unknown): void {
    if (this.guard.hasPassed) this.span.stream(kind, text);
    else if (typeof text === 'string') {
      const last = this.#held.at(-1);
      if (last?.kind === kind) last.text += text;
      else this.#held.push({ kind, text });
    }
  }

  answer(details: Details, output: Item[]): void {
    this.end(details);
    this.onOutput?.(output);
  }

  fail(error: unknown, signal: AbortSignal | undefined): void {
    this.end(outcomeOf(error, signal));
  }

  /** Text that is still held is stored as internal. If the guardrails pass after all, the agent's end has its answer. */
  end(details: Details): void {
    if (this.guard.hasPassed) return void this.span.end(details);
    const content = this.#held.splice(0).map(({ kind, text }) => ({ type: kind, text }));
    this.span.end({ messages: [{ role: 'assistant', content }], ...details, internal: true });
  }
}
