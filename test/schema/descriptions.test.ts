import { isSpecifiedScalarType } from 'graphql';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { createSchema } from '../../src/schema/schema.js';

const schema = createSchema();

// GraphiQL's renderer and its options. Other tools also take <word> for a tag, so that is checked too.
const markdown = new MarkdownIt({ linkify: true, html: true });

/** The markup that descriptions use on purpose. */
const MEANT =
  /^(?:inline|text|softbreak|code_inline|fence|(?:paragraph|bullet_list|list_item)_(?:open|close))$/;

/** Whether Markdown makes anything else of a description, or shows other characters than were written. */
function isGarbled(description) {
  const tokens = markdown.parse(description, {}).flatMap((token) => token.children ?? token);
  const written = description.replace(/```\w*|^ *- /gm, '').replace(/`([^`]+)`/g, '$1');
  const shown = tokens.map((token) => token.content).join('');
  return (
    tokens.some(({ type }) => !MEANT.test(type)) || written.replace(/\s/g, '') !== shown.replace(/\s/g, '')
  );
}

test.each([
  ['a glob such as "tool_*" or "*_error"', true],
  ['a glob such as `"tool_*"` or `"*_error"`', false],
  ['selects __typename__', true],
  ['Bearer <token>', true],
  ['the escape \\* or &amp;', true],
  ['sent by agent@example.com', true],
  ['# of events', true],
  ['One of:\n\n- `a`, or\n- b_c_d', false],
])('%j is garbled by Markdown: %s', (description, expected) => {
  expect(isGarbled(description)).toBe(expected);
});

test('every description reads the same when it is rendered', () => {
  const types = Object.values(schema.getTypeMap()).filter(
    (type) => !type.name.startsWith('__') && !isSpecifiedScalarType(type),
  );
  const members = types.flatMap((type) => [
    ...Object.values(type.getFields?.() ?? {}),
    ...(type.getValues?.() ?? []),
  ]);
  const all = [schema, ...types, ...members, ...members.flatMap((field) => field.args ?? [])];
  const texts = all.flatMap((each) => [each.description, each.deprecationReason]).filter(Boolean);
  expect(texts.filter(isGarbled)).toEqual([]);
});
