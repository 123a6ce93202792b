import type { Details } from '../core/outcome.js';
import { outcomeOf, parsed, toolOutcomeOf } from '../core/outcome.js';
import type { Span } from '../core/span.js';

/** A call of a tool or its result, as an item of a model's input or output. */
export interface Item {
  type?: string;
  id?: string;
  callId?: string;
  name?: string;
  status?: string;
  arguments?: string;
  action?: unknown;
  operation?: unknown;
  output?: unknown;
  /** The provider's own item, for a hosted tool. */
  providerData?: {
    name?: string;
    arguments?: string;
    action?: unknown;
    queries?: unknown;
    code?: unknown;
    results?: unknown;
    outputs?: unknown;
    error?: unknown;
    approve?: boolean;
    approval_request_id?: string;
  };
}

export interface Tool {
  name: string;
  timeoutMs?: number;
}

/** A call that waits for approval. */
export interface Interruption {
  agent?: { name: string };
  name?: string;
  rawItem: Item;
}

/** What the model is told when a tool throws and has no `errorFunction`. With `tracingDisabled`, it is the only sign. */
const DEFAULT_ERROR = 'An error occurred while running the tool';

export const idOf = (call: Item) => call.callId ?? call.id;

function isApprovalRequest({ name, providerData }: Item): boolean {
  return name === 'mcp_approval_request' || Object(providerData).type === 'mcp_approval_request';
}

/** The tool's name and arguments. `name` is the SDK's own, where it has given one. */
function describe(call: Item, name: string | undefined) {
  const isHosted = call.type === 'hosted_tool_call';
  const hosted = (isHosted && call.providerData) || {};
  const given = parsed(call.arguments ?? hosted.arguments) ?? call.action ?? call.operation;
  return {
    // A hosted tool is named as its item is, such as "web_search_call", unless it is an MCP server's.
    toolName: hosted.name ?? name ?? (isHosted ? call.name?.replace(/_call$/, '') : call.name),
    arguments: given ?? hosted.action ?? hosted.queries ?? hosted.code,
  };
}

/** The SDK hands the model a message in place of the result of a tool that threw or ran out of time. */
function errorIn(output: string, { name, timeoutMs }: Tool): string | undefined {
  if (output.startsWith(DEFAULT_ERROR)) return 'Tool execution failed.';
  return timeoutMs && output === `Tool '${name}' timed out after ${timeoutMs}ms.` ? output : undefined;
}

/**
 * The tools of one agent. The SDK's hooks tell only of those that it runs. The others are known from the model's
 * answers: one that is hosted, that waits for approval or is denied, that does not exist, or whose arguments are no JSON.
 */
export class ToolCalls {
  readonly #running = new Map<string | undefined, Span>();
  /** How running tools will end, where their result does not say. */
  readonly #outcomes = new Map<string | undefined, Details>();
  /** The calls that the SDK has not started. `wasPaused` says that an earlier run asked for its approval. */
  readonly #waiting = new Map<
    string | undefined,
    { call: Item; name: string | undefined; wasPaused: boolean }
  >();

  constructor(
    private readonly agent: Span,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Takes the approvals that an interrupted run was waiting for. */
  resume(interruptions: Interruption[]): void {
    for (const { agent, name, rawItem: call } of interruptions) {
      // The others belong to agents that run as tools.
      if (agent?.name === this.agent.agentName)
        this.#waiting.set(idOf(call), { call, name, wasPaused: true });
    }
  }

  /** Takes a model's output. `handoffs` are the names of the tools that hand off. */
  read(output: Item[], handoffs: string[]): void {
    for (const call of output) {
      const isHosted = call.type === 'hosted_tool_call';
      const isOwn = call.type === 'function_call' && !handoffs.includes(call.name as string);
      if (isOwn || (isHosted && isApprovalRequest(call)))
        this.#waiting.set(idOf(call), { call, name: undefined, wasPaused: false });
      else if (isHosted) this.#endHosted(call);
    }
  }

  start(call: Item, name: string): Span {
    this.#recordAnswer(call, true);
    const tool = this.#span(call, name);
    this.#waiting.delete(idOf(call));
    this.#running.set(idOf(call), tool);
    return tool;
  }

  /** Notes that a running tool has failed, whatever its result is. */
  fail(tool: Span | undefined, error: unknown): void {
    for (const [id, span] of this.#running)
      if (span === tool) this.#outcomes.set(id, outcomeOf(error, this.signal));
  }

  /** Notes that a guardrail has kept a tool from running. */
  deny(call: Item): void {
    this.#outcomes.set(idOf(call), { outcome: 'cancelled' });
  }

  end(call: Item, tool: Tool, output: string): void {
    const id = idOf(call);
    const error = errorIn(String(output), tool);
    const outcome = this.#outcomes.get(id) ?? (error && outcomeOf(error, this.signal));
    this.#running.get(id)?.end(outcome ? { result: output, ...outcome } : toolOutcomeOf(parsed(output)));
    this.#running.delete(id);
    this.#outcomes.delete(id);
  }

  /** Ends the calls that the SDK has answered without running them. `input` is what it tells the model next. */
  settle(input: Item[]): void {
    for (const [id, { call, name, wasPaused }] of this.#waiting) {
      const isApproved = input.some(
        ({ providerData: data }) => data?.approve && data.approval_request_id === id,
      );
      if (wasPaused) this.#recordAnswer(call, isApproved);
      // The provider then reports the call itself.
      if (isApproved) continue;
      const told = input.findLast(
        (item) => item.type === 'function_call_result' && item.callId === id,
      )?.output;
      const isDenied = wasPaused || call.type !== 'function_call' || this.#outcomes.delete(id);
      const outcome = isDenied || !told ? { outcome: 'cancelled' } : outcomeOf(Object(told).text ?? told);
      this.#span(call, name).end(outcome);
    }
    this.#waiting.clear();
  }

  /** Ends the calls that are left when the run stops to ask for these approvals. */
  pause(interruptions: Interruption[], history: Item[]): void {
    for (const { agent, name, rawItem: call } of interruptions) {
      const id = idOf(call);
      if (id) this.agent.requestApproval({ id, callId: id, ...describe(call, name) });
      if (agent?.name !== this.agent.agentName) continue;
      this.#waiting.delete(idOf(call));
      this.#span(call, name).end({ outcome: 'paused' });
    }
    this.settle(history);
  }

  /** Ends the calls that are left when the run fails. The SDK names a tool that does not exist in its error. */
  abandon(error: unknown): void {
    for (const { call, name } of this.#waiting.values()) {
      const isUnknown = String(Object(error).message).startsWith(`Tool ${call.name} not found`);
      this.#span(call, name).end(isUnknown ? outcomeOf(error) : { outcome: 'cancelled' });
    }
    this.#waiting.clear();
  }

  #endHosted(call: Item): void {
    const { error, results, outputs } = call.providerData ?? {};
    const hasFailed = error || call.status === 'failed';
    const result = parsed(call.output) ?? results ?? outputs;
    this.#span(call).end(hasFailed ? outcomeOf(error ?? 'The hosted tool failed.') : { result });
  }

  #recordAnswer(call: Item, granted: boolean): void {
    this.agent.recordAnswer(idOf(call) as string, { granted });
  }

  #span(call: Item, name?: string): Span {
    const { toolName, arguments: given } = describe(call, name);
    const details = { call_id: idOf(call), arguments: given };
    return this.agent.child({ kind: 'tool', name: toolName, details, internal: false });
  }
}
