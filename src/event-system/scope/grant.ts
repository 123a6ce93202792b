import { EventailError } from '../../core/errors.js';

export const REVEALS = ['TOOL_DATA', 'PROMPTS', 'ERRORS', 'USAGE', 'METADATA'] as const;

/** A kind of content that is hidden unless a grant names it. */
export type Reveal = (typeof REVEALS)[number];

/** A run is in a scope if it, or a run above it, matches all that is given. At least one thing must be. */
export interface Scope {
  runId?: string | undefined;
  threadId?: string | undefined;
  /** Each value is a `labelValue` already, and matches only itself. */
  labels?: Readonly<Record<string, string>> | undefined;
}

/** What a scoped token may see and do. */
export interface Grant {
  scope: Scope;
  reveal: readonly Reveal[];
  canScore: boolean;
}

/** Whether a grant reveals all of these. */
export function reveals({ reveal }: Grant, ...needed: readonly Reveal[]): boolean {
  return needed.every((kind) => reveal.includes(kind));
}

export function notShown(what: string): EventailError {
  return new EventailError('FORBIDDEN', `A scoped token cannot read ${what}.`);
}
