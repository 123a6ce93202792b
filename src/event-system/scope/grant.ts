import { labelValue } from '../../conventions/index.js';
import { badInput, EventailError, quote } from '../../core/errors.js';
import { spanRole } from '../../events/roles.js';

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
  /** These three are left out unless they grant something, as in tokens that were made before they existed. */
  canControl?: true;
  /** The event types whose details it sees. */
  revealTypes?: readonly string[];
  /** The tools whose arguments and results it sees. */
  revealTools?: readonly string[];
}

interface AskedGrant {
  scope: {
    runId?: string | null | undefined;
    threadId?: string | null | undefined;
    labels?: object | null | undefined;
  };
  reveal: readonly Reveal[];
  canScore: boolean;
  canControl: boolean;
  revealTypes: readonly string[];
  revealTools: readonly string[];
}

/** The text of these types is shown by where it lies in its run, which naming the type would get around. */
const SPEECH = new Set(['text_delta', 'reasoning_delta', 'step']);

/** Why a type cannot be named in `revealTypes`, if it cannot. */
export function problemOfType(type: string): string | undefined {
  if (type.includes('*')) return `${quote(type)} is a pattern. Name each type.`;
  if (spanRole(type) || SPEECH.has(type))
    return `${quote(type)} is part of the conversation or of a span. Use "reveal" or "revealTools" for it.`;
  return undefined;
}

const sorted = (names: readonly string[]) => [...new Set(names)].sort();

/** Equal rights give equal grants, so that their subscriptions share deliveries. */
export function createGrant({
  scope,
  reveal,
  canScore,
  canControl,
  revealTypes,
  revealTools,
}: AskedGrant): Grant {
  const problem = revealTypes.map(problemOfType).find(Boolean);
  if (problem) throw badInput(`"revealTypes": ${problem}`);
  const labels = Object.entries(scope.labels ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    scope: {
      runId: scope.runId ?? undefined,
      threadId: scope.threadId ?? undefined,
      labels: scope.labels
        ? Object.fromEntries(labels.map(([key, value]) => [key, labelValue(value)]))
        : undefined,
    },
    reveal: REVEALS.filter((kind) => reveal.includes(kind)),
    canScore,
    ...(canControl && { canControl }),
    ...(revealTypes.length > 0 && { revealTypes: sorted(revealTypes) }),
    ...(revealTools.length > 0 && { revealTools: sorted(revealTools) }),
  };
}

/** Whether a grant reveals all of these. */
export function reveals({ reveal }: Grant, ...needed: readonly Reveal[]): boolean {
  return needed.every((kind) => reveal.includes(kind));
}

/** Whether a grant reveals a tool by its name. */
export function revealsToolNamed({ revealTools }: Grant, toolName: string | null): boolean {
  return toolName !== null && revealTools?.includes(toolName) === true;
}

/** The grant that holds for the data of a tool that it names. */
export function withToolData(grant: Grant): Grant {
  return { ...grant, reveal: [...grant.reveal, 'TOOL_DATA'] };
}

export function notShown(what: string): EventailError {
  return new EventailError('FORBIDDEN', `A scoped token cannot read ${what}.`);
}
