import type { Message, Part, SpanContent } from '../../conventions/index.js';
import { type Family, SPAN_KINDS, type SpanKind } from '../../events/roles.js';
import type { EventRecord } from '../header.js';
import type { Approval } from '../hot/content/run-approvals.js';
import type { SpanView } from '../hot/spans/span-view.js';
import { NOTHING, type Spending, toUsage, type Usage } from '../part/amounts.js';
import type { Stats } from '../query/tally.js';
import { type Grant, REVEALS, type Reveal, reveals, revealsToolNamed } from './grant.js';

// Each function here names every field that it passes on, so a field that is added later does not compile until it is decided on.

export const NO_SPENDING: Spending = { usage: toUsage(NOTHING), unpriced: 0 };

/** What it takes to see the name, the input and the result of each kind of span. */
const NEEDS: Record<SpanKind, Record<'name' | 'input' | 'result', readonly Reveal[]>> = {
  RUN: { name: [], input: [], result: ['METADATA'] },
  AGENT: { name: [], input: [], result: ['METADATA'] },
  TURN: { name: [], input: ['PROMPTS'], result: ['TOOL_DATA'] },
  MODEL: { name: ['USAGE'], input: ['PROMPTS'], result: REVEALS },
  STREAM: { name: ['USAGE'], input: ['PROMPTS'], result: REVEALS },
  TOOL: { name: [], input: ['TOOL_DATA'], result: ['TOOL_DATA'] },
  TASK: { name: [], input: ['PROMPTS', 'METADATA'], result: ['METADATA'] },
  // An operation may be a step of a graph, whose result is its whole state.
  OPERATION: { name: ['METADATA'], input: ['PROMPTS'], result: REVEALS },
};

export function showUsage(grant: Grant, usage: Usage): Usage {
  return reveals(grant, 'USAGE') ? usage : NO_SPENDING.usage;
}

export function showSpending(grant: Grant, { usage, unpriced }: Spending): Spending {
  return reveals(grant, 'USAGE') ? { usage, unpriced } : NO_SPENDING;
}

export function showStats(grant: Grant, stats: Stats): Stats {
  const { count, succeeded, failed, cancelled, paused, abandoned, running, successRate, durationMs } = stats;
  return {
    count,
    succeeded,
    failed,
    cancelled,
    paused,
    abandoned,
    running,
    successRate,
    durationMs,
    ...showSpending(grant, stats),
  };
}

/** The kinds of spans whose names a grant shows. The others are named by their kind. */
export function namedKinds(grant: Grant): SpanKind[] {
  return SPAN_KINDS.filter((kind) => reveals(grant, ...NEEDS[kind].name));
}

export function showSpan(grant: Grant, span: SpanView): SpanView {
  const { kind, agentName, status, duration, startedAt, depth, start, end, mergedInto } = span;
  const name = reveals(grant, ...NEEDS[kind].name) ? span.name : kind.toLowerCase();
  return {
    kind,
    name,
    agentName,
    status,
    duration,
    startedAt,
    depth,
    start,
    end,
    mergedInto,
    usage: showUsage(grant, span.usage),
  };
}

function showPart(grant: Grant, role: Message['role'], part: Part): Part[] {
  const toolData =
    reveals(grant, 'TOOL_DATA') || ('toolName' in part && revealsToolNamed(grant, part.toolName));
  switch (part.type) {
    case 'text':
    case 'media':
    case 'source':
      return role !== 'tool' || toolData ? [part] : [];
    case 'reasoning':
      return reveals(grant, 'PROMPTS') ? [part] : [];
    case 'tool_call':
      return [
        toolData ? part : { type: part.type, callId: part.callId, toolName: part.toolName, arguments: null },
      ];
    case 'tool_result':
      return [
        toolData ? part : { type: part.type, callId: part.callId, toolName: part.toolName, result: null },
      ];
  }
}

/** A message of which nothing is shown is left out. */
export function showMessages(grant: Grant, messages: Message[]): Message[] {
  return messages.flatMap(({ role, parts }) => {
    if (role === 'system' && !reveals(grant, 'PROMPTS')) return [];
    const shown = parts.flatMap((part) => showPart(grant, role, part));
    return shown.length > 0 ? [{ role, parts: shown }] : [];
  });
}

export function showInput(grant: Grant, family: Family, input: Message[]): Message[] {
  const needs = family === 'EXTERNAL' ? (['PROMPTS'] as const) : NEEDS[family].input;
  if (!reveals(grant, ...needs)) return [];
  // What comes before the request may be a framework's state, retry prompts, or other users' turns.
  const request = input.findLast(({ role }) => role === 'user');
  return showMessages(grant, reveals(grant, 'PROMPTS') ? input : [request ?? []].flat());
}

export function showContent(
  grant: Grant,
  { kind, status, start }: SpanView,
  content: SpanContent,
): SpanContent {
  // The result of what failed is its error, or repeats it.
  const showsResult =
    reveals(grant, ...NEEDS[kind].result) && (status !== 'FAILED' || reveals(grant, 'ERRORS'));
  return {
    input: showInput(grant, start.type === 'external_agent_start' ? 'EXTERNAL' : kind, content.input),
    output: showMessages(grant, content.output),
    arguments: reveals(grant, 'TOOL_DATA') ? content.arguments : null,
    result: showsResult ? content.result : null,
    // What is raw may hold anything.
    rawInput: reveals(grant, ...REVEALS) ? content.rawInput : null,
    rawOutput: reveals(grant, ...REVEALS) ? content.rawOutput : null,
    settings: reveals(grant, 'PROMPTS') ? content.settings : null,
    toolDefinitions: reveals(grant, 'PROMPTS') ? content.toolDefinitions : null,
    finishReason: content.finishReason,
    firstTokenMs: content.firstTokenMs,
    omissions: reveals(grant, 'METADATA') ? content.omissions : [],
  };
}

/** @param event The approval's own, as the scoped view has it. */
export function showApproval(grant: Grant, approval: Approval, event: EventRecord): Approval {
  const { id, toolName, callId, requestedAt, waiting, answer } = approval;
  // A question about no tool, such as a graph's interrupt, may hold anything.
  const isRevealed = toolName
    ? reveals(grant, 'TOOL_DATA') || revealsToolNamed(grant, toolName)
    : reveals(grant, ...REVEALS);
  const showsArguments = grant.canControl || (isRevealed && !event.hidesText);
  const showsComment = answer?.byToken || reveals(grant, 'METADATA');
  return {
    id,
    toolName,
    callId,
    requestedAt,
    waiting,
    event,
    arguments: showsArguments ? approval.arguments : null,
    answer: answer && { ...answer, comment: showsComment ? answer.comment : null },
  };
}
