import type { JsonObject } from '../../core/json.js';
import type { Outcome } from '../failures/outcome.js';
import type { TraceSpan } from '../traces/trace-span.js';
import { providerUsage } from '../usage.js';
import { dig, listOf, lookUp, nameOf, objectOf, type Value } from '../values.js';
import { on, type Producer, type TraceKind } from './producer.js';

// Haystack 2 and 3. A pipeline's components are told apart by their class. Tokens and the model are in a
// generator's output, so they are sent only if its content is.

const KINDS: Record<string, TraceKind> = {
  'haystack.agent.run': 'agent',
  'haystack.agent.step.llm': 'model',
  'haystack.chat_generator.run': 'model',
  'haystack.agent.step.tool': 'tool',
};

function content(side: 'input' | 'output'): (span: TraceSpan) => Value {
  const keys = ['component', 'agent', 'agent.step.llm', 'agent.step.tool'].map(
    (of) => `haystack.${of}.${side}`,
  );
  return (span) => keys.map((key) => span.json(key)).find((value) => value !== undefined);
}

const [input, output] = [content('input'), content('output')];

/** A pipeline's input and output have a part for each component. */
const partsOf = (span: TraceSpan, key: string) =>
  Object.values(objectOf(span.json(`haystack.pipeline.${key}`)));

/** One question often goes to several components, beside a template of messages. */
function pipelineInput(span: TraceSpan): Value {
  const parts = partsOf(span, 'input_data');
  const asked = parts.flatMap((part) => [part, dig(part, 'template_variables')]);
  const question = asked.map((part) => dig(part, 'query') ?? dig(part, 'question')).find(Boolean);
  return question ?? parts.find((part) => dig(part, 'messages') ?? dig(part, 'prompt') ?? dig(part, 'text'));
}

function pipelineOutput(span: TraceSpan): Value {
  const said = (part: Value) =>
    dig(part, 'answers', 0, 'data') ?? dig(part, 'replies') ?? dig(part, 'last_message');
  return partsOf(span, 'output_data').map(said).findLast(Boolean);
}

/** What a generator or an embedder says of its call: on each reply, or beside them. */
function meta(span: TraceSpan): JsonObject {
  const given = output(span);
  return objectOf(dig(given, 'replies', 0, 'meta') ?? dig(given, 'meta', 0) ?? dig(given, 'meta'));
}

/** In Haystack 2, one ToolInvoker runs all the calls of a reply. Each result names its call. */
function invoked(span: TraceSpan): JsonObject[] {
  const messages = listOf(dig(output(span), 'tool_messages'));
  return messages.map((message) => objectOf(dig(message, 'content', 0, 'tool_call_result')));
}

/** A value of the one call, or a list of those of several. */
function ofInvoked(...path: string[]): (span: TraceSpan) => Value {
  return (span) => {
    const values = invoked(span).map((result) => dig(result, ...path) ?? null);
    return values.length > 1 ? values : values[0];
  };
}

/** These run their model in the application's process, and report no tokens. */
const LOCAL_EMBEDDER = /^(?:SentenceTransformers|Fastembed|Optimum|Instructor)/;

function kind(span: TraceSpan): TraceKind {
  const type = nameOf(span.get('haystack.component.type')) ?? '';
  if (type.endsWith('Generator') || (type.endsWith('Embedder') && !LOCAL_EMBEDDER.test(type))) return 'model';
  return type === 'ToolInvoker' ? 'tool' : (lookUp(KINDS, span.name) ?? 'operation');
}

function outcome(span: TraceSpan, spanKind: TraceKind): Outcome | undefined {
  if (spanKind !== 'tool') return undefined;
  const failed = invoked(span).find(({ error }) => error === true);
  if (!failed && span.get('haystack.tool.error') !== true) return undefined;
  return { is: 'failed', message: nameOf(failed?.result ?? dig(output(span), 'error')) ?? null };
}

export const haystack: Producer = {
  // Without content, the span of an agent's model call has only its name.
  recognizes: (span) => span.uses('haystack') || lookUp(KINDS, span.name) !== undefined,
  kind,
  sources: {
    agent: [on('agent', () => 'agent')],
    operation: ['haystack.component.name'],
    tool: [
      'haystack.tool.name',
      (span) =>
        [...new Set(invoked(span).map((result) => nameOf(dig(result, 'origin', 'tool_name'))))].join(', '),
      'haystack.component.name',
    ],
    callId: [ofInvoked('origin', 'id')],
    model: [(span) => meta(span).model],
    input: [pipelineInput, input],
    output: [pipelineOutput, output],
    arguments: [ofInvoked('origin', 'arguments'), input],
    result: [ofInvoked('result'), on('tool', output)],
    settings: [(span) => dig(input(span), 'generation_kwargs')],
    finishReason: [(span) => meta(span).finish_reason],
  },
  recorded: {
    input: [input, 'haystack.pipeline.input_data'],
    output: [output, 'haystack.pipeline.output_data'],
  },
  responseUsage: (span) => providerUsage(meta(span).usage),
  outcome,
};
