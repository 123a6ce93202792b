import type { Part, Message as Said } from '../conventions/index.js';
import type { Builder } from './builder.js';

type PartOf<Type> = Extract<Part, { type: Type }>;

const CALL_ID = { nullable: true, description: 'Ties a call to its result.' } as const;

const TOOL_NAME = { nullable: true, description: "The tool's name." } as const;

/** Defines `Message` and its parts. */
export function defineMessage(builder: Builder) {
  const MessageRole = builder.enumType('MessageRole', {
    description: 'Who a message is from.',
    values: {
      SYSTEM: { value: 'system', description: "The application's instructions." },
      USER: { value: 'user', description: 'The user, or the agent that delegated.' },
      ASSISTANT: { value: 'assistant', description: 'The model.' },
      TOOL: { value: 'tool', description: 'A tool, with its result.' },
    } as const,
  });

  function textPart(name: string, description: string) {
    return builder.objectRef<PartOf<'text' | 'reasoning'>>(name).implement({
      description,
      fields: (t) => ({
        text: t.exposeString('text', {
          description: 'The text.',
        }),
      }),
    });
  }

  const PARTS = {
    text: textPart('TextPart', 'Text that was said.'),
    reasoning: textPart('ReasoningPart', "A model's thinking, which is not part of its answer."),
    tool_call: builder.objectRef<PartOf<'tool_call'>>('ToolCallPart').implement({
      description: "A model's request to call a tool.",
      fields: (t) => ({
        callId: t.exposeString('callId', CALL_ID),
        toolName: t.exposeString('toolName', TOOL_NAME),
        arguments: t.expose('arguments', {
          type: 'JSON',
          nullable: true,
          description: 'What the tool is to be given.',
        }),
      }),
    }),
    tool_result: builder.objectRef<PartOf<'tool_result'>>('ToolResultPart').implement({
      description: "A tool's result, as a model was given it.",
      fields: (t) => ({
        callId: t.exposeString('callId', CALL_ID),
        toolName: t.exposeString('toolName', TOOL_NAME),
        result: t.expose('result', {
          type: 'JSON',
          nullable: true,
          description: 'What the tool returned.',
        }),
      }),
    }),
    media: builder.objectRef<PartOf<'media'>>('MediaPart').implement({
      description: 'An image, a sound or a file.',
      fields: (t) => ({
        mediaType: t.exposeString('mediaType', { nullable: true, description: 'Such as `image/png`.' }),
        uri: t.exposeString('uri', {
          nullable: true,
          description:
            'Where it is, which may be a `data:` URI. Null if it was not recorded, or was too large.',
        }),
      }),
    }),
    source: builder.objectRef<PartOf<'source'>>('SourcePart').implement({
      description: 'A page or a document that the text of its message cites.',
      fields: (t) => ({
        url: t.exposeString('url', {
          nullable: true,
          description: 'Its address, as the model gave it. Check its scheme before you make it a link.',
        }),
        title: t.exposeString('title', { nullable: true, description: 'Its title, or its file name.' }),
      }),
    }),
  };

  const MessagePart = builder.unionType('MessagePart', {
    description: 'One piece of a message.',
    types: Object.values(PARTS),
    resolveType: (part) => PARTS[part.type].name,
  });

  return builder.objectRef<Said>('Message').implement({
    description: 'One turn of a conversation, in the same shape whatever its producer.',
    fields: (t) => ({
      role: t.expose('role', { type: MessageRole, description: 'Who it is from.' }),
      text: t.string({
        nullable: true,
        description: 'Its text parts, with a line break between them. Null if it has none.',
        resolve({ parts }) {
          const texts = parts.flatMap((part) => (part.type === 'text' ? part.text : []));
          return texts.length > 0 ? texts.join('\n') : null;
        },
      }),
      parts: t.field({
        type: [MessagePart],
        description: 'All that it holds, in order.',
        resolve: ({ parts }, _, context, info) => context.list(parts, info),
      }),
    }),
  });
}
