import type { Details } from '../core/outcome.js';
import { outcomeOf, parsed, toolOutcomeOf } from '../core/outcome.js';
import type { Span } from '../core/span.js';
import { type Part, type Prompt, partsOf, type ToolCall } from './shapes.js';

export type Tools = Record<string, { execute?: unknown } | undefined>;

const NOT_RUN = "The SDK did not run it. Its arguments may not fit the tool's schema.";

/** How a tool ended, by its result as a prompt spells it. */
function outcomeOfOutput(output: unknown): Details {
  const { type, value } = Object(output);
  if (type === 'execution-denied') return { outcome: 'cancelled' };
  return type?.startsWith('error') ? outcomeOf(value) : toolOutcomeOf(value);
}

/**
 * The tools of one call. The SDK reports only those that it runs. The others are known from the model's answers:
 * one that the provider or the browser runs, that waits for approval or is denied, or whose arguments are wrong.
 */
export class ToolCalls {
  /** The tools that the SDK has started in this step, by the id of their call. */
  readonly #bySdk = new Map<string | undefined, Span>();
  /** The tools that the provider is running. A result may come in a later step. */
  readonly #byProvider = new Map<string | undefined, Span>();
  /** The calls of this step that nobody has started. */
  readonly #waiting = new Map<string | undefined, Part>();

  constructor(private readonly agent: Span) {}

  get isSdkRunningOne(): boolean {
    return [...this.#bySdk.values()].some((tool) => !tool.ended);
  }

  /** Notes that the SDK runs a tool. */
  start(call: ToolCall): Span {
    const tool = this.#span(call);
    this.#waiting.delete(call.toolCallId);
    this.#bySdk.set(call.toolCallId, tool);
    return tool;
  }

  spanOf(toolCallId: string): Span | undefined {
    return this.#bySdk.get(toolCallId);
  }

  /** Records the decisions and results with which a prompt answers the tools that an earlier call left waiting. */
  resume({ messages, prompt }: Prompt, tools: Tools | undefined): void {
    const history = messages ?? prompt;
    if (!Array.isArray(history) || history.at(-1)?.role !== 'tool') return;
    const earlier = history.flatMap(partsOf);
    const callOf = (id: string | undefined) =>
      earlier.findLast((part) => part.type === 'tool-call' && part.toolCallId === id);
    const outcomes = new Map<Part | undefined, Details>();
    for (const part of partsOf(history.at(-1))) {
      if (part.type === 'tool-approval-response') {
        this.agent.recordAnswer(part.approvalId as string, {
          granted: !!part.approved,
          comment: part.reason ?? null,
        });
        if (part.approved) continue;
        const request = earlier.find(({ approvalId }) => approvalId === part.approvalId);
        outcomes.set(callOf(request?.toolCallId), { outcome: 'cancelled' });
      } else if (part.type === 'tool-result') {
        // A tool with `execute` was recorded by the call that ran it.
        const tool = tools?.[part.toolName as string];
        if (tool && !tool.execute) outcomes.set(callOf(part.toolCallId), outcomeOfOutput(part.output));
      }
    }
    for (const [call, outcome] of outcomes) if (call) this.#span(call).end(outcome);
  }

  /** Takes each part of a model's answer. */
  read(part: Part): void {
    const id = part.toolCallId;
    if (part.type === 'tool-call' && part.providerExecuted) this.#byProvider.set(id, this.#span(part));
    else if (part.type === 'tool-call' && !this.#bySdk.has(id)) this.#waiting.set(id, part);
    else if (part.type === 'tool-approval-request') this.#byProvider.get(id)?.end({ outcome: 'paused' });
    else if (part.type === 'tool-result' && !part.preliminary) {
      const tool = this.#byProvider.get(id) ?? this.#span(part);
      this.#byProvider.delete(id);
      tool.end(part.isError ? outcomeOf(part.result) : toolOutcomeOf(part.result));
    }
  }

  /** Takes each part of a finished step, where the SDK says why it did not run a tool. */
  explain(part: Part): void {
    const id = part.toolCallId ?? part.toolCall?.toolCallId;
    if (part.type === 'tool-error') this.#end(id, outcomeOf(part.error));
    else if (part.type === 'tool-approval-response' && !part.approved)
      this.#end(id, { outcome: 'cancelled' });
  }

  /** Forgets the calls of an answer that broke off. The SDK may ask the model again. */
  discard(): void {
    this.#waiting.clear();
  }

  /** The SDK asks the model again only once every call has an outcome, so one that was not explained has failed. */
  nextStep(): void {
    for (const id of this.#waiting.keys()) this.#end(id, outcomeOf(NOT_RUN));
    this.#bySdk.clear();
  }

  /** What is left when the call succeeds waits for a person's approval or for the browser. */
  finish(): void {
    for (const id of this.#waiting.keys()) this.#end(id, { outcome: 'paused' });
    for (const tool of this.#byProvider.values()) tool.end({ outcome: 'paused' });
  }

  #end(id: string | undefined, outcome: Details): void {
    const call = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (call) this.#span(call).end(outcome);
  }

  #span({ toolName, toolCallId, input }: ToolCall): Span {
    const details = { call_id: toolCallId, arguments: parsed(input) };
    return this.agent.child({ kind: 'tool', name: toolName, details });
  }
}
