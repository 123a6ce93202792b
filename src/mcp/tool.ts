import type { z } from 'zod';
import type { OperationResult } from '../client/http.js';
import type { Semaphore } from '../core/semaphore.js';
import type { Ask } from '../trace/read-trace.js';
import type { Answer } from './answer.js';

/** Sends a GraphQL request with the caller's rights. It is all that the tools can reach. */
export type Execute = (request: {
  query: string;
  variables?: Record<string, unknown> | undefined;
}) => Promise<OperationResult>;

/** What a transport gives the tools. */
export interface Source {
  execute: Execute;
  /** Calls that hold whole runs in memory take turns here. */
  wholeRuns: Semaphore;
  /** Aborts when the server that answers the call begins to shut down. */
  closing?: AbortSignal;
}

export const WHOLE_RUNS_AT_ONCE = 2;

export interface Context extends Source {
  /** As `execute`, but it rejects if the result has errors, or once the caller has gone. */
  ask: Ask;
  /** Aborts when the caller cancels or leaves. */
  signal: AbortSignal;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** What it throws is answered as the tool's error. */
  run(input: z.output<Input>, context: Context): Promise<Answer>;
}

export const tool = <Input extends z.ZodObject>(definition: Tool<Input>): Tool => definition;

/** How much of a run is held in memory for one call, as JSON. It is about 100,000 spans without their content. */
export const TRACE_CHARACTERS = 32_000_000;

export const noRun = (id: string) =>
  new Error(`There is no run ${JSON.stringify(id)}. list_runs shows run ids.`);
