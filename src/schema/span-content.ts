import type { SpanContent } from '../conventions/index.js';
import type { SpanView } from '../event-system/index.js';
import type { Builder } from './builder.js';
import { andThen, type Context } from './context.js';
import { defineMessage } from './message.js';
import type { Refs } from './refs.js';

const contents = new WeakMap<SpanView, { context: Context; content: SpanContent | Promise<SpanContent> }>();

/** The fields of one span share a reading of its bodies. */
function contentOf(span: SpanView, context: Context) {
  let known = contents.get(span);
  if (known?.context !== context) {
    known = { context, content: context.text(context.model.spans.content(span, context.meter)) };
    contents.set(span, known);
  }
  return known.content;
}

function part<Key extends keyof SpanContent>(key: Key, span: SpanView, context: Context) {
  return andThen(contentOf(span, context), (content) => content[key]);
}

/** Adds the fields of `Span` that are read from its events' bodies. */
export function addSpanContent(builder: Builder, { Span }: Refs): void {
  const Message = defineMessage(builder);

  builder.objectFields(Span, (t) => ({
    input: t.field({
      type: [Message],
      description: 'What a model or agent was given, the system prompt included.',
      resolve: (span, _, context, info) =>
        andThen(part('input', span, context), (said) => context.list(said, info)),
    }),
    output: t.field({
      type: [Message],
      description: 'What it answered, tool calls included. While it streams, what it has said so far.',
      resolve: (span, _, context, info) =>
        andThen(part('output', span, context), (said) => context.list(said, info)),
    }),
    arguments: t.field({
      type: 'JSON',
      nullable: true,
      description:
        'What a tool was given. For any other traced span without `input`, the input that it recorded.',
      resolve: (span, _, context) =>
        andThen(contentOf(span, context), (content) => content.arguments ?? content.rawInput),
    }),
    result: t.field({
      type: 'JSON',
      nullable: true,
      description:
        'What a tool or an operation returned. For any other traced span without `output`, the output that it recorded.',
      resolve: (span, _, context) =>
        andThen(contentOf(span, context), (content) => content.result ?? content.rawOutput),
    }),
    finishReason: t.string({
      nullable: true,
      description: "Why the model stopped, in its producer's word, such as `stop` or `length`.",
      resolve: (span, _, context) => part('finishReason', span, context),
    }),
    settings: t.field({
      type: 'JSON',
      nullable: true,
      description: "A model call's settings, such as `temperature`, as an object. Null if none was recorded.",
      resolve: (span, _, context) => part('settings', span, context),
    }),
    toolDefinitions: t.field({
      type: 'JSON',
      nullable: true,
      description: "The list of tools that the model was offered, each in its producer's form.",
      resolve: (span, _, context) => part('toolDefinitions', span, context),
    }),
    omissions: t.stringList({
      description:
        'What its producer or a limit left out, in words, such as that 35 attributes were dropped.',
      resolve: (span, _, context) => part('omissions', span, context),
    }),
    firstTokenMs: t.float({
      nullable: true,
      description: 'Milliseconds from its start to its first streamed text. Null if it streamed none.',
      resolve: (span, _, context) => context.excerpt(context.model.spans.firstTokenMs(span, context.meter)),
    }),
  }));
}
