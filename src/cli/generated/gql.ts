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
    "fragment TailEvent on Event {\n  cursor\n  id\n  type\n  timestamp\n  agentName\n  runId\n  threadId\n  parentEventId\n  details\n  metadata\n}\n\nquery LastEvents($filter: EventFilter, $last: Int!) {\n  events(filter: $filter, last: $last) {\n    headCursor\n    nodes {\n      ...TailEvent\n    }\n  }\n}\n\nsubscription NextEvents($filter: EventFilter, $after: Cursor) {\n  events(filter: $filter, after: $after, from: BEGINNING) {\n    ...TailEvent\n  }\n}\n\nquery NewestRun {\n  runs(filter: {isRoot: true}, first: 1) {\n    nodes {\n      id\n    }\n  }\n}\n\nquery TracePage($id: ID!, $after: Cursor) {\n  run(id: $id) {\n    id\n    title\n    status\n    error\n    durationMs\n    eventCount\n    totalUsage {\n      totalTokens\n      cost\n    }\n    childRuns {\n      id\n    }\n    spans(first: 500, after: $after) {\n      pageInfo {\n        hasNextPage\n        endCursor\n      }\n      nodes {\n        id\n        kind\n        name\n        status\n        error\n        depth\n        durationMs\n        usage {\n          totalTokens\n          cost\n        }\n        childRuns {\n          id\n        }\n      }\n    }\n  }\n}": typeof types.TailEventFragmentDoc,
};
const documents: Documents = {
    "fragment TailEvent on Event {\n  cursor\n  id\n  type\n  timestamp\n  agentName\n  runId\n  threadId\n  parentEventId\n  details\n  metadata\n}\n\nquery LastEvents($filter: EventFilter, $last: Int!) {\n  events(filter: $filter, last: $last) {\n    headCursor\n    nodes {\n      ...TailEvent\n    }\n  }\n}\n\nsubscription NextEvents($filter: EventFilter, $after: Cursor) {\n  events(filter: $filter, after: $after, from: BEGINNING) {\n    ...TailEvent\n  }\n}\n\nquery NewestRun {\n  runs(filter: {isRoot: true}, first: 1) {\n    nodes {\n      id\n    }\n  }\n}\n\nquery TracePage($id: ID!, $after: Cursor) {\n  run(id: $id) {\n    id\n    title\n    status\n    error\n    durationMs\n    eventCount\n    totalUsage {\n      totalTokens\n      cost\n    }\n    childRuns {\n      id\n    }\n    spans(first: 500, after: $after) {\n      pageInfo {\n        hasNextPage\n        endCursor\n      }\n      nodes {\n        id\n        kind\n        name\n        status\n        error\n        depth\n        durationMs\n        usage {\n          totalTokens\n          cost\n        }\n        childRuns {\n          id\n        }\n      }\n    }\n  }\n}": types.TailEventFragmentDoc,
};

/**
 * The graphql function is used to parse GraphQL queries into a document that can be used by GraphQL clients.
 */
export function graphql(source: "fragment TailEvent on Event {\n  cursor\n  id\n  type\n  timestamp\n  agentName\n  runId\n  threadId\n  parentEventId\n  details\n  metadata\n}\n\nquery LastEvents($filter: EventFilter, $last: Int!) {\n  events(filter: $filter, last: $last) {\n    headCursor\n    nodes {\n      ...TailEvent\n    }\n  }\n}\n\nsubscription NextEvents($filter: EventFilter, $after: Cursor) {\n  events(filter: $filter, after: $after, from: BEGINNING) {\n    ...TailEvent\n  }\n}\n\nquery NewestRun {\n  runs(filter: {isRoot: true}, first: 1) {\n    nodes {\n      id\n    }\n  }\n}\n\nquery TracePage($id: ID!, $after: Cursor) {\n  run(id: $id) {\n    id\n    title\n    status\n    error\n    durationMs\n    eventCount\n    totalUsage {\n      totalTokens\n      cost\n    }\n    childRuns {\n      id\n    }\n    spans(first: 500, after: $after) {\n      pageInfo {\n        hasNextPage\n        endCursor\n      }\n      nodes {\n        id\n        kind\n        name\n        status\n        error\n        depth\n        durationMs\n        usage {\n          totalTokens\n          cost\n        }\n        childRuns {\n          id\n        }\n      }\n    }\n  }\n}"): typeof import('./graphql.js').TailEventFragmentDoc;


export function graphql(source: string) {
  return (documents as any)[source] ?? {};
}
