import { expect, test } from 'vitest';
import { factsOf } from '../../src/conventions/index.js';
import { own, read } from './support.js';

const LABELS = { 'tag:beta': 'true', 'tag:plan gold': 'true' };
const TAGS = ['beta', 'plan gold', 'seq:step:1'];

test.each([
  { 'langfuse.trace.tags': TAGS },
  { 'langsmith.span.tags': TAGS.join(', ') },
  { 'openinference.span.kind': 'CHAIN', 'tag.tags': JSON.stringify(TAGS) },
  { 'lmnr.association.properties.tags': TAGS },
  { 'logfire.tags': TAGS },
])("a span's tags are labels: %j", (attributes) => {
  expect(read(attributes).labels).toEqual(LABELS);
});

test("so are an event's own", () => {
  expect(Object.fromEntries(factsOf(own('note', {}, { tags: TAGS })).extra.labels)).toEqual(LABELS);
});
