// The arguments by which several tools choose runs.
import { z } from 'zod';
import { parseInstant } from '../core/durations.js';
import type { RunFilter } from './generated/graphql.js';

const text = z.string().min(1).optional();

const instant = z.string().transform((given, context) => {
  try {
    return parseInstant(given);
  } catch {
    context.addIssue('It must be a time such as 2026-01-31T09:30:00Z, or an age such as 90m or 7d.');
    return z.NEVER;
  }
});

export const RUN_FILTER = {
  status: z.array(z.enum(['RUNNING', 'SUCCEEDED', 'FAILED', 'CANCELLED', 'PAUSED', 'ABANDONED'])).optional(),
  hasErrors: z
    .boolean()
    .optional()
    .describe('With a failure inside. A run can succeed although a tool failed.'),
  text: text.describe('With this text in a prompt, an answer, arguments, a result or an error.'),
  labels: z
    .record(z.string(), z.string())
    .optional()
    .describe('With all these labels, such as {"user":"alice"}.'),
  agentName: text,
  threadId: text,
  since: instant.optional().describe('Started at or after a time, or an age such as 90m or 7d.'),
  until: instant.optional().describe('Started before a time or an age.'),
  isRoot: z.boolean().optional().describe('True leaves out delegates, the runs that another run started.'),
  score: z
    .strictObject({ name: z.string(), min: z.number().optional(), max: z.number().optional() })
    .optional()
    .describe('With this score, within these bounds.'),
  minCost: z.number().optional(),
  minDurationMs: z.number().optional(),
  minRepeatedCalls: z.int().optional().describe('Made the same tool call this often, as in a loop.'),
} satisfies { [Key in keyof RunFilter]: z.ZodType<RunFilter[Key]> };
