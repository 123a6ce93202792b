import {
  type GraphQLInputType,
  type GraphQLSchema,
  getNamedType,
  isEnumType,
  isInputObjectType,
  isObjectType,
} from 'graphql';
import type { Reveal } from '../../event-system/index.js';
import { CATALOG, camelCase, payloadTypeName } from '../../events/catalog.js';

// All of the schema that a scoped token may name. Anything else is refused, so what is added to the schema is closed
// to scoped tokens until it is listed here. Fields answer from the scoped view, where hidden values are null or empty.

/** What it takes, beside a valid token. An event type stands for the right to see the details of that type. */
export type Need = Reveal | 'canScore' | 'canControl' | { eventType: string };

const PAGE = 'first after';
const PAGES = `${PAGE} last before`;
const GROUPS = 'bucketSeconds bucketStarts orderBy first';
const CONNECTION = 'nodes edges pageInfo totalCount headCursor';
const STATS =
  'count succeeded failed cancelled paused abandoned running successRate durationMs usage unpriced';

/** Each type's fields with their arguments, an input's keys, or an enum's values. */
const OPEN: Record<string, string> = {
  Query: `access projects event(id) events(filter orderBy ${PAGES}) chain(eventId) durationMs(startEventId endEventId) headCursor
    run(id) runs(filter orderBy ${PAGE}) span(id) spans(filter orderBy ${PAGE}) thread(id) threads(filter ${PAGE})
    chat(threadId after) agents eventTypes labelKeys labelValues(key prefix first) errorPatterns(filter runs first)
    runStats(filter) runStatsBy(filter ${GROUPS}) spanStats(filter) spanStatsBy(groupBy filter ${GROUPS})`,
  Subscription: 'events(filter after from) runUpdated(filter after) spanUpdated(runId) runErased(after)',
  Event: `id cursor type timestamp receivedAt agentName runId threadId parentEventId details metadata payload summary
    formatted(timeZone) parent children(${PAGE}) descendants(${PAGE}) chain span run`,
  EventChain: `events(${PAGES}) formatted(timeZone ${PAGES}) length complete`,
  Run: `id title request answer(maxLength) threadId thread agentNames status error errorCount totalErrorCount startedAt endedAt durationMs eventCount
    usage totalUsage unpriced totalUnpriced unreadLibraries labels scores events(filter ${PAGE}) spans(filter ${PAGE}) parentRun parentSpan childRuns
    previousRun matches(filter) approvals cancelRequested`,
  Span: `id kind name agentName status startedAt endedAt durationMs firstTokenMs mergedInto depth error text usage
    input output arguments result finishReason settings toolDefinitions omissions
    start end parent children(${PAGE}) childRuns events(filter ${PAGE}) run`,
  Thread: `id title labels startedAt lastActivityAt runCount errorCount usage unpriced runs(${PAGES})`,
  Access: 'kind can keyName',
  ChatPage: 'events cursor hasMore',
  ChatEvent: 'id type runId parentEventId details metadata',
  Message: 'role text parts',
  TextPart: 'text',
  ReasoningPart: 'text',
  ToolCallPart: 'callId toolName arguments',
  ToolResultPart: 'callId toolName result',
  MediaPart: 'mediaType uri',
  SourcePart: 'url title',
  Usage:
    'inputTokens outputTokens totalTokens cachedInputTokens cacheWriteTokens reasoningTokens cost estimatedCost',
  Approval: 'id toolName callId arguments requestedAt waiting granted comment answeredAt',
  Score: 'name value comment event',
  Agent: 'name eventCount lastSeenAt',
  EventTypeInfo: 'type category count',
  LabelValue: 'value runCount',
  ErrorPattern: `pattern count firstSeenAt lastSeenAt agentNames toolNames events(${PAGE})`,
  RunStats: `${STATS} scores`,
  SpanStats: STATS,
  ScoreStats: 'name count mean',
  Distribution: 'sum mean p50 p95 p99 max',
  RunGroup: 'labels bucketStart stats',
  SpanGroup: 'kind name agentName labels bucketStart stats',
  PageInfo: 'hasNextPage hasPreviousPage startCursor endCursor',
  CustomEvent: 'details',

  EventFilter: 'types excludeTypes agentName runId threadId toolName since until text',
  RunFilter: 'id agentName threadId status hasErrors isRoot since until text search minDurationMs',
  SpanFilter: 'kind name agentName runId rootRunId threadId status since until',
  ScoreRange: 'name min max',
  EventOrder: 'RECEIVED TIMESTAMP',
  Ranking: 'NEWEST SLOWEST',
  GroupOrder: 'COUNT FAILED ABANDONED SUCCEEDED_SHARE P50 P95',
  SpanDimension: 'KIND AGENT TIME',
  SpanKind: 'RUN AGENT TURN MODEL STREAM TOOL TASK OPERATION',
  StartAt: 'NOW BEGINNING',
  Status: 'RUNNING SUCCEEDED FAILED CANCELLED PAUSED ABANDONED',
};

for (const node of ['Event', 'Run', 'Span', 'Thread']) {
  OPEN[`${node}Connection`] = CONNECTION;
  OPEN[`${node}Edge`] = 'cursor node';
}
// A payload's fields are read from the details that are shown, and each field of the catalog is decided on there.
for (const [type, { fields }] of Object.entries(CATALOG))
  OPEN[payloadTypeName(type)] = fields.map(camelCase).join(' ');

/** What writes, and the filters and orders that would tell of hidden values. */
const GUARDED: [Need[], Record<string, string>][] = [
  [['canScore'], { Mutation: 'scoreRun(runId name value comment)' }],
  [
    ['canControl'],
    {
      Mutation:
        'cancelRun(id reason) answerApproval(runId approvalId granted comment) steerRun(id text messageId)',
    },
  ],
  [['TOOL_DATA'], { RunFilter: 'minRepeatedCalls' }],
  [
    ['USAGE'],
    { RunFilter: 'minCost isPriced', Ranking: 'COSTLIEST COSTLIEST_IN_TOTAL', GroupOrder: 'TOKENS COST' },
  ],
  [['METADATA'], { EventFilter: 'metadata', RunFilter: 'metadata labels score', SpanFilter: 'labels' }],
  [['USAGE', 'METADATA'], { SpanDimension: 'NAME' }],
];

function namesIn(types: Record<string, string>): string[] {
  return Object.entries(types).flatMap(([type, listed]) =>
    [...listed.matchAll(/(\w+)(?:\((.*?)\))?/g)].flatMap(([, name, args]) => [
      `${type}.${name}`,
      ...(args?.split(' ') ?? []).map((arg) => `${type}.${name}(${arg})`),
    ]),
  );
}

/** By names such as `Query.runs`, `Query.runs(filter)`, `RunFilter.labels` and `Ranking.NEWEST`. */
export type AllowList = ReadonlyMap<string, readonly Need[]>;

const BUILT_IN: AllowList = new Map(
  [[[], OPEN] as (typeof GUARDED)[number], ...GUARDED].flatMap(([needs, types]) =>
    namesIn(types).map((name) => [name, needs] as const),
  ),
);

/** The built-in list, and the own fields that say what scoped tokens need for them, with all of their arguments. */
function readAllowList(schema: GraphQLSchema): AllowList {
  const allowed = new Map(BUILT_IN);
  // A built-in input, such as `RunFilter`, keeps its guards when an own field takes it.
  const decided = new Set([...BUILT_IN.keys()].map((name) => name.split('.')[0]));

  function openInput(declared: GraphQLInputType): void {
    const type = getNamedType(declared);
    if (decided.has(type.name)) return;
    decided.add(type.name);
    if (isEnumType(type)) for (const { name } of type.getValues()) allowed.set(`${type.name}.${name}`, []);
    for (const field of isInputObjectType(type) ? Object.values(type.getFields()) : []) {
      allowed.set(`${type.name}.${field.name}`, []);
      openInput(field.type);
    }
  }

  for (const type of Object.values(schema.getTypeMap()).filter(isObjectType)) {
    for (const field of Object.values(type.getFields())) {
      const eventType = type.extensions.eventType as string | undefined;
      const needs =
        field.extensions.scopedTokensNeed ?? (eventType ? [{ eventType }] : type.extensions.scopedTokensNeed);
      if (!needs) continue;
      allowed.set(`${type.name}.${field.name}`, needs);
      for (const argument of field.args) {
        allowed.set(`${type.name}.${field.name}(${argument.name})`, []);
        openInput(argument.type);
      }
    }
  }
  return allowed;
}

const allowLists = new WeakMap<GraphQLSchema, AllowList>();

export function allowListOf(schema: GraphQLSchema): AllowList {
  const allowed = allowLists.get(schema) ?? readAllowList(schema);
  allowLists.set(schema, allowed);
  return allowed;
}
