/* eslint-disable */
import * as types from './graphql.js';



/**
 * Map of all GraphQL operations in the project.
 *
 * This map has several performance disadvantages:
 * 1. It is not tree-shakeable, so it will include all operations in the project.
 * 2. It is not minifiable, so the string of a GraphQL query will be multiple times inside the bundle.
 * 3. It does not support dead code elimination, so it will add unused operations.
 *
 * Therefore it is highly recommended to use the babel or swc plugin for production.
 * Learn more about it here: https://the-guild.dev/graphql/codegen/plugins/presets/preset-client#reducing-bundle-size
 */
type Documents = {
    "fragment UsageFigures on Usage {\n  inputTokens\n  outputTokens\n  totalTokens\n  cachedInputTokens\n  cost\n  estimatedCost\n}\n\nfragment ListedRun on Run {\n  id\n  title\n  status\n  error\n  errorCount\n  startedAt\n  endedAt\n  durationMs\n  threadId\n  agentNames\n  labels\n  scores {\n    name\n    value\n    comment\n  }\n  totalUsage {\n    ...UsageFigures\n  }\n  totalUnpriced\n  parentRun {\n    id\n  }\n}\n\nfragment SpanMessage on Message {\n  role\n  parts {\n    __typename\n    ... on TextPart {\n      text\n    }\n    ... on ReasoningPart {\n      text\n    }\n    ... on ToolCallPart {\n      toolName\n      arguments\n    }\n    ... on ToolResultPart {\n      toolName\n      result\n    }\n    ... on MediaPart {\n      mediaType\n      uri\n    }\n    ... on SourcePart {\n      url\n      title\n    }\n  }\n}": typeof types.UsageFiguresFragmentDoc,
    "fragment TraceSpan on Span {\n  id\n  kind\n  name\n  status\n  error\n  depth\n  startedAt\n  durationMs\n  usage {\n    ...UsageFigures\n  }\n  childRuns {\n    id\n  }\n  input @include(if: $full) {\n    ...SpanMessage\n  }\n  output @include(if: $full) {\n    ...SpanMessage\n  }\n  arguments @include(if: $full)\n  result @include(if: $full)\n  settings @include(if: $full)\n  toolDefinitions @include(if: $full)\n  finishReason @include(if: $full)\n  omissions @include(if: $full)\n}\n\nquery TracePage($id: ID!, $first: Int!, $after: Cursor, $full: Boolean!) {\n  run(id: $id) {\n    id\n    title\n    status\n    error\n    startedAt\n    durationMs\n    threadId\n    labels\n    scores {\n      name\n      value\n      comment\n    }\n    unpriced\n    unreadLibraries\n    totalUsage {\n      ...UsageFigures\n    }\n    childRuns {\n      id\n    }\n    spans(first: $first, after: $after) {\n      pageInfo {\n        hasNextPage\n        endCursor\n      }\n      nodes {\n        ...TraceSpan\n      }\n    }\n  }\n}\n\nquery OneSpan($id: ID!, $full: Boolean! = true) {\n  span(id: $id) {\n    ...TraceSpan\n    run {\n      id\n    }\n  }\n}": typeof types.TraceSpanFragmentDoc,
};
const documents: Documents = {
    "fragment UsageFigures on Usage {\n  inputTokens\n  outputTokens\n  totalTokens\n  cachedInputTokens\n  cost\n  estimatedCost\n}\n\nfragment ListedRun on Run {\n  id\n  title\n  status\n  error\n  errorCount\n  startedAt\n  endedAt\n  durationMs\n  threadId\n  agentNames\n  labels\n  scores {\n    name\n    value\n    comment\n  }\n  totalUsage {\n    ...UsageFigures\n  }\n  totalUnpriced\n  parentRun {\n    id\n  }\n}\n\nfragment SpanMessage on Message {\n  role\n  parts {\n    __typename\n    ... on TextPart {\n      text\n    }\n    ... on ReasoningPart {\n      text\n    }\n    ... on ToolCallPart {\n      toolName\n      arguments\n    }\n    ... on ToolResultPart {\n      toolName\n      result\n    }\n    ... on MediaPart {\n      mediaType\n      uri\n    }\n    ... on SourcePart {\n      url\n      title\n    }\n  }\n}": types.UsageFiguresFragmentDoc,
    "fragment TraceSpan on Span {\n  id\n  kind\n  name\n  status\n  error\n  depth\n  startedAt\n  durationMs\n  usage {\n    ...UsageFigures\n  }\n  childRuns {\n    id\n  }\n  input @include(if: $full) {\n    ...SpanMessage\n  }\n  output @include(if: $full) {\n    ...SpanMessage\n  }\n  arguments @include(if: $full)\n  result @include(if: $full)\n  settings @include(if: $full)\n  toolDefinitions @include(if: $full)\n  finishReason @include(if: $full)\n  omissions @include(if: $full)\n}\n\nquery TracePage($id: ID!, $first: Int!, $after: Cursor, $full: Boolean!) {\n  run(id: $id) {\n    id\n    title\n    status\n    error\n    startedAt\n    durationMs\n    threadId\n    labels\n    scores {\n      name\n      value\n      comment\n    }\n    unpriced\n    unreadLibraries\n    totalUsage {\n      ...UsageFigures\n    }\n    childRuns {\n      id\n    }\n    spans(first: $first, after: $after) {\n      pageInfo {\n        hasNextPage\n        endCursor\n      }\n      nodes {\n        ...TraceSpan\n      }\n    }\n  }\n}\n\nquery OneSpan($id: ID!, $full: Boolean! = true) {\n  span(id: $id) {\n    ...TraceSpan\n    run {\n      id\n    }\n  }\n}": types.TraceSpanFragmentDoc,
};

/**
 * The graphql function is used to parse GraphQL queries into a document that can be used by GraphQL clients.
 */
export function graphql(source: "fragment UsageFigures on Usage {\n  inputTokens\n  outputTokens\n  totalTokens\n  cachedInputTokens\n  cost\n  estimatedCost\n}\n\nfragment ListedRun on Run {\n  id\n  title\n  status\n  error\n  errorCount\n  startedAt\n  endedAt\n  durationMs\n  threadId\n  agentNames\n  labels\n  scores {\n    name\n    value\n    comment\n  }\n  totalUsage {\n    ...UsageFigures\n  }\n  totalUnpriced\n  parentRun {\n    id\n  }\n}\n\nfragment SpanMessage on Message {\n  role\n  parts {\n    __typename\n    ... on TextPart {\n      text\n    }\n    ... on ReasoningPart {\n      text\n    }\n    ... on ToolCallPart {\n      toolName\n      arguments\n    }\n    ... on ToolResultPart {\n      toolName\n      result\n    }\n    ... on MediaPart {\n      mediaType\n      uri\n    }\n    ... on SourcePart {\n      url\n      title\n    }\n  }\n}"): typeof import('./graphql.js').UsageFiguresFragmentDoc;
/**
 * The graphql function is used to parse GraphQL queries into a document that can be used by GraphQL clients.
 */
export function graphql(source: "fragment TraceSpan on Span {\n  id\n  kind\n  name\n  status\n  error\n  depth\n  startedAt\n  durationMs\n  usage {\n    ...UsageFigures\n  }\n  childRuns {\n    id\n  }\n  input @include(if: $full) {\n    ...SpanMessage\n  }\n  output @include(if: $full) {\n    ...SpanMessage\n  }\n  arguments @include(if: $full)\n  result @include(if: $full)\n  settings @include(if: $full)\n  toolDefinitions @include(if: $full)\n  finishReason @include(if: $full)\n  omissions @include(if: $full)\n}\n\nquery TracePage($id: ID!, $first: Int!, $after: Cursor, $full: Boolean!) {\n  run(id: $id) {\n    id\n    title\n    status\n    error\n    startedAt\n    durationMs\n    threadId\n    labels\n    scores {\n      name\n      value\n      comment\n    }\n    unpriced\n    unreadLibraries\n    totalUsage {\n      ...UsageFigures\n    }\n    childRuns {\n      id\n    }\n    spans(first: $first, after: $after) {\n      pageInfo {\n        hasNextPage\n        endCursor\n      }\n      nodes {\n        ...TraceSpan\n      }\n    }\n  }\n}\n\nquery OneSpan($id: ID!, $full: Boolean! = true) {\n  span(id: $id) {\n    ...TraceSpan\n    run {\n      id\n    }\n  }\n}"): typeof import('./graphql.js').TraceSpanFragmentDoc;


export function graphql(source: string) {
  return (documents as any)[source] ?? {};
}
