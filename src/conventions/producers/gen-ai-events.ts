import type { JsonObject, JsonValue } from '../../core/json.js';
import type { SpanEvent } from '../traces/trace-span.js';
import { dig, objectOf, opensLikeJson, parsed, type Value } from '../values.js';

// Up to version 1.36, the GenAI conventions sent each message as a span event or a log record of its own.

/** An attribute can hold a list of parts only as JSON text. Any other JSON in a message is its text. */
export function contentOf(given: Value): JsonValue {
  const isList = typeof given === 'string' && given.startsWith('[') && opensLikeJson(given);
  const content = isList ? parsed(given) : given;
  const first = objectOf(dig(content, 0));
  const isPart = first.type !== undefined || first.text !== undefined || Object.keys(first).length === 1;
  return (isPart ? content : given) ?? null;
}

function fieldsOf({ fields }: SpanEvent): JsonObject {
  return { ...fields, ...objectOf(parsed(fields['gen_ai.event.content'])) };
}

function asMessage(fields: JsonObject, role: string): JsonObject {
  const content = contentOf(fields.content ?? fields.parts);
  return { ...fields, role, parts: null, content, tool_calls: parsed(fields.tool_calls) ?? null };
}

/** The messages in events such as `gen_ai.user.message`. */
export function eventInput(events: SpanEvent[]): JsonObject[] {
  return events.flatMap((event) => {
    // Semantic Kernel logs the prompt of a text completion as it is.
    if (event.name === 'gen_ai.prompt' && event.fields.content) return [asMessage(event.fields, 'user')];
    const role = /^gen_ai\.(system|user|assistant|tool)\.message$/.exec(event.name)?.[1];
    if (!role) return [];
    // Google's instrumentation sends every turn as the user's event, with the real speaker inside.
    const fields = fieldsOf(event);
    return [asMessage(fields, dig(fields.content, 'role') === 'model' ? 'assistant' : role)];
  });
}

/** The first choice. Further ones are alternatives to it. */
export function eventOutput(events: SpanEvent[]): JsonObject[] {
  const choices = events.filter(({ name }) => name === 'gen_ai.choice').map(fieldsOf);
  return choices
    .filter((choice) => !Number(choice.index))
    .map(({ message, ...rest }) => {
      const fields = typeof message === 'string' ? { content: message } : objectOf(message);
      return asMessage({ ...rest, ...fields }, 'assistant');
    });
}
