import { Kind, parse } from 'graphql';
import { z } from 'zod';
import { fromServer } from '../../client/errors.js';
import { DEFAULT_LIMITS } from '../../core/limits.js';
import { printable } from '../../render/terminal.js';
import { tool } from '../tool.js';

/** The caller's key may be one that can write, so this is checked before anything is sent. */
function checkOnlyReads(query: string): void {
  const { definitions } = parse(query, { maxTokens: DEFAULT_LIMITS.queryTokens });
  if (definitions.some((each) => each.kind === Kind.OPERATION_DEFINITION && each.operation !== 'query'))
    throw new Error('This tool only reads. It takes no mutation and no subscription.');
}

export const graphql = tool({
  name: 'graphql',
  description: `Runs a GraphQL query, for what the other tools do not answer. It takes no mutation.
Root fields include runs, spans, events and threads, each with (filter, first) { nodes { … } }, and labelKeys, labelValues, runStatsBy and spanStatsBy.
For example: { spanStatsBy(groupBy: [NAME], filter: { kind: [TOOL] }) { name stats { count failed durationMs { p95 } } } }
Read the schema a type at a time: { __type(name: "Query") { fields { name description args { name } } inputFields { name description } } }`,
  input: z.strictObject({
    query: z.string(),
    variables: z.record(z.string(), z.unknown()).optional(),
  }),
  async run({ query, variables }, { execute }) {
    checkOnlyReads(query);
    const result = await execute({ query, variables });
    if (!result.data) throw fromServer(result.errors ?? []);
    return { data: [printable(JSON.stringify(result))] };
  },
});
