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
    "query HeadCursor {\n  headCursor\n}\n\nmutation PublishBatch($events: [EventInput!]!) {\n  publishBatch(events: $events) {\n    results {\n      code\n      reason\n    }\n  }\n}": typeof types.HeadCursorDocument,
    "fragment RunHead on Run {\n  id\n  threadId\n  title\n  agentNames\n  status\n  error\n  errorCount\n  eventCount\n  startedAt\n  durationMs\n  labels\n  totalUsage {\n    inputTokens\n    outputTokens\n    totalTokens\n    cost\n    estimatedCost\n  }\n  scores {\n    name\n    value\n    comment\n  }\n  parentRun {\n    id\n    threadId\n  }\n  childRuns {\n    id\n  }\n}\n\nfragment SpanRow on Span {\n  id\n  kind\n  name\n  agentName\n  status\n  startedAt\n  durationMs\n  usage {\n    totalTokens\n    cost\n    estimatedCost\n  }\n  parent {\n    id\n  }\n  start {\n    cursor\n  }\n  end {\n    id\n  }\n  childRuns {\n    id\n  }\n}\n\nfragment RunReading on Run {\n  ...RunHead\n  answer\n  allSpans: spans(first: 1) {\n    totalCount\n  }\n}\n\nfragment RunRequest on Run {\n  request\n}\n\nfragment RunTools on Run {\n  toolSpans: spans(filter: {kind: [TOOL]}, first: 100) {\n    totalCount\n    nodes {\n      ...SpanRow\n    }\n  }\n}\n\nquery Turns($id: ID!, $last: Int!, $before: Cursor) {\n  headCursor\n  thread(id: $id) {\n    runs(last: $last, before: $before) {\n      pageInfo {\n        startCursor\n        hasPreviousPage\n      }\n      nodes {\n        ...RunReading\n        ...RunRequest\n        ...RunTools\n      }\n    }\n  }\n}\n\nsubscription RunChanges($filter: RunFilter!, $after: Cursor!) {\n  runUpdated(filter: $filter, after: $after) {\n    ...RunHead\n  }\n}\n\nsubscription SpanChanges($runId: ID!) {\n  spanUpdated(runId: $runId) {\n    ...SpanRow\n    mergedInto\n  }\n}\n\nsubscription Deltas($runId: ID!) {\n  events(filter: {runId: $runId, types: [\"text_delta\"]}, from: BEGINNING) {\n    cursor\n    timestamp\n    span {\n      id\n    }\n    payload {\n      ... on TextDeltaEvent {\n        content\n      }\n    }\n  }\n}\n\nsubscription Erasures {\n  runErased\n}": typeof types.RunHeadFragmentDoc,
};
const documents: Documents = {
    "query HeadCursor {\n  headCursor\n}\n\nmutation PublishBatch($events: [EventInput!]!) {\n  publishBatch(events: $events) {\n    results {\n      code\n      reason\n    }\n  }\n}": types.HeadCursorDocument,
    "fragment RunHead on Run {\n  id\n  threadId\n  title\n  agentNames\n  status\n  error\n  errorCount\n  eventCount\n  startedAt\n  durationMs\n  labels\n  totalUsage {\n    inputTokens\n    outputTokens\n    totalTokens\n    cost\n    estimatedCost\n  }\n  scores {\n    name\n    value\n    comment\n  }\n  parentRun {\n    id\n    threadId\n  }\n  childRuns {\n    id\n  }\n}\n\nfragment SpanRow on Span {\n  id\n  kind\n  name\n  agentName\n  status\n  startedAt\n  durationMs\n  usage {\n    totalTokens\n    cost\n    estimatedCost\n  }\n  parent {\n    id\n  }\n  start {\n    cursor\n  }\n  end {\n    id\n  }\n  childRuns {\n    id\n  }\n}\n\nfragment RunReading on Run {\n  ...RunHead\n  answer\n  allSpans: spans(first: 1) {\n    totalCount\n  }\n}\n\nfragment RunRequest on Run {\n  request\n}\n\nfragment RunTools on Run {\n  toolSpans: spans(filter: {kind: [TOOL]}, first: 100) {\n    totalCount\n    nodes {\n      ...SpanRow\n    }\n  }\n}\n\nquery Turns($id: ID!, $last: Int!, $before: Cursor) {\n  headCursor\n  thread(id: $id) {\n    runs(last: $last, before: $before) {\n      pageInfo {\n        startCursor\n        hasPreviousPage\n      }\n      nodes {\n        ...RunReading\n        ...RunRequest\n        ...RunTools\n      }\n    }\n  }\n}\n\nsubscription RunChanges($filter: RunFilter!, $after: Cursor!) {\n  runUpdated(filter: $filter, after: $after) {\n    ...RunHead\n  }\n}\n\nsubscription SpanChanges($runId: ID!) {\n  spanUpdated(runId: $runId) {\n    ...SpanRow\n    mergedInto\n  }\n}\n\nsubscription Deltas($runId: ID!) {\n  events(filter: {runId: $runId, types: [\"text_delta\"]}, from: BEGINNING) {\n    cursor\n    timestamp\n    span {\n      id\n    }\n    payload {\n      ... on TextDeltaEvent {\n        content\n      }\n    }\n  }\n}\n\nsubscription Erasures {\n  runErased\n}": types.RunHeadFragmentDoc,
};

/**
 * The graphql function is used to parse GraphQL queries into a document that can be used by GraphQL clients.
 */
export function graphql(source: "query HeadCursor {\n  headCursor\n}\n\nmutation PublishBatch($events: [EventInput!]!) {\n  publishBatch(events: $events) {\n    results {\n      code\n      reason\n    }\n  }\n}"): typeof import('./graphql.js').HeadCursorDocument;
/**
 * The graphql function is used to parse GraphQL queries into a document that can be used by GraphQL clients.
 */
export function graphql(source: "fragment RunHead on Run {\n  id\n  threadId\n  title\n  agentNames\n  status\n  error\n  errorCount\n  eventCount\n  startedAt\n  durationMs\n  labels\n  totalUsage {\n    inputTokens\n    outputTokens\n    totalTokens\n    cost\n    estimatedCost\n  }\n  scores {\n    name\n    value\n    comment\n  }\n  parentRun {\n    id\n    threadId\n  }\n  childRuns {\n    id\n  }\n}\n\nfragment SpanRow on Span {\n  id\n  kind\n  name\n  agentName\n  status\n  startedAt\n  durationMs\n  usage {\n    totalTokens\n    cost\n    estimatedCost\n  }\n  parent {\n    id\n  }\n  start {\n    cursor\n  }\n  end {\n    id\n  }\n  childRuns {\n    id\n  }\n}\n\nfragment RunReading on Run {\n  ...RunHead\n  answer\n  allSpans: spans(first: 1) {\n    totalCount\n  }\n}\n\nfragment RunRequest on Run {\n  request\n}\n\nfragment RunTools on Run {\n  toolSpans: spans(filter: {kind: [TOOL]}, first: 100) {\n    totalCount\n    nodes {\n      ...SpanRow\n    }\n  }\n}\n\nquery Turns($id: ID!, $last: Int!, $before: Cursor) {\n  headCursor\n  thread(id: $id) {\n    runs(last: $last, before: $before) {\n      pageInfo {\n        startCursor\n        hasPreviousPage\n      }\n      nodes {\n        ...RunReading\n        ...RunRequest\n        ...RunTools\n      }\n    }\n  }\n}\n\nsubscription RunChanges($filter: RunFilter!, $after: Cursor!) {\n  runUpdated(filter: $filter, after: $after) {\n    ...RunHead\n  }\n}\n\nsubscription SpanChanges($runId: ID!) {\n  spanUpdated(runId: $runId) {\n    ...SpanRow\n    mergedInto\n  }\n}\n\nsubscription Deltas($runId: ID!) {\n  events(filter: {runId: $runId, types: [\"text_delta\"]}, from: BEGINNING) {\n    cursor\n    timestamp\n    span {\n      id\n    }\n    payload {\n      ... on TextDeltaEvent {\n        content\n      }\n    }\n  }\n}\n\nsubscription Erasures {\n  runErased\n}"): typeof import('./graphql.js').RunHeadFragmentDoc;


export function graphql(source: string) {
  return (documents as any)[source] ?? {};
}
