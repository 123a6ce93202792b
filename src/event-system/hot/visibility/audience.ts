/** What surrounds a text. */
export interface Surroundings {
  inTool: boolean;
  /** In work that is not for the run's user, such as a guardrail. */
  internal: boolean;
}

/** A reader of a run's text. Every reader sees the request, and what the run said to its user. */
export interface Audience {
  /** It also sees what is said inside tools. */
  toolData: boolean;
  /** It also sees prompts, and all other text that was not for the user. */
  prompts: boolean;
  /** What surrounds the span that delegated to the run. */
  around: Surroundings;
  /** When it reads, in microseconds since 1970. Default: now. */
  at?: number;
}

export const NOTHING_AROUND: Surroundings = { inTool: false, internal: false };
export const FULL_RIGHTS: Audience = { toolData: true, prompts: true, around: NOTHING_AROUND };

export function seesAll({ toolData, prompts }: Pick<Audience, 'toolData' | 'prompts'>): boolean {
  return toolData && prompts;
}
