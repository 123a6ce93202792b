import type { Builder } from './builder.js';

/** Defines `EventFilter`. */
export function defineEventFilter(builder: Builder) {
  return builder.inputType('EventFilter', {
    description:
      'Fields combine with AND; an empty string or list does not filter. Queries and subscriptions read it the same way.',
    fields: (t) => ({
      types: t.stringList({
        description: 'Any of these: an exact type, `"*"`, or a glob such as `"tool_*"` or `"*_error"`.',
      }),
      excludeTypes: t.stringList({ description: 'None of these types or globs.' }),
      agentName: t.string({ description: 'Of this agent.' }),
      runId: t.id({ description: 'In this run.' }),
      threadId: t.id({ description: 'In this thread.' }),
      toolName: t.string({ description: 'Of this tool, also a result that names only its call.' }),
      since: t.field({ type: 'DateTime', description: 'With a timestamp at or after this.' }),
      until: t.field({ type: 'DateTime', description: 'With a timestamp before this.' }),
      metadata: t.field({ type: 'JSON', description: "An object. Each of its keys equals the event's." }),
      text: t.string({
        description:
          "A substring of any value in the details, of a tag, or of a traced span's content. Case, Unicode form and JSON escapes do not count.",
      }),
    }),
  });
}
