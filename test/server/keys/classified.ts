// Who may use each root field and route. This is written apart from the server's own tables, so that the two check
// each other. A new field or route fails walk.slow.test.ts until it is listed here.
//
// In a call, `$run` stands for the id of a run that is running, waits for the approval "ask", and is new each time.

const reading = (type, names) => names.split(/\s+/).map((name) => [`${type}.${name}`, { needs: ['READ'] }]);

const EVENT = '{ type: "note", runId: "$run" }';
const CONSUMER = 'mutation { takeDeliveries(consumer: "$run", holder: "h") { lease } }';

/**
 * `needs` are permissions, or OWNER. A field without a `call` is given `$run` for each text that it requires.
 * The owner sends `prepare` before each call.
 */
export const ROOT_FIELDS = {
  ...Object.fromEntries([
    ...reading(
      'Query',
      `agents chain chat consumers durationMs errorPatterns event eventTypes events headCursor labelKeys labelValues run runStats
      runStatsBy runs scoreNames span spanStats spanStatsBy spans thread threads`,
    ),
    ...reading('Subscription', 'events runErased runUpdated spanUpdated'),
  ]),
  'Query.access': { needs: [] },
  'Query.projects': { needs: [] },
  'Query.keys': { needs: ['OWNER'] },
  'Mutation.createKey': { needs: ['OWNER'], call: 'createKey(name: "$run", can: [READ])' },
  'Mutation.revokeKey': { needs: ['OWNER'] },
  'Mutation.publish': { needs: ['PUBLISH'], call: `publish(event: ${EVENT})` },
  'Mutation.publishBatch': { needs: ['PUBLISH'], call: `publishBatch(events: [${EVENT}])` },
  'Mutation.claimTurn': { needs: ['PUBLISH'] },
  'Mutation.scoreRun': { needs: ['SCORE'] },
  'Mutation.createToken': { needs: ['MINT', 'READ'] },
  'Mutation.deleteRun': { needs: ['ERASE'] },
  'Mutation.eraseRuns': { needs: ['ERASE', 'READ'], call: 'eraseRuns(filter: { id: "$run" })' },
  'Mutation.eraseEvents': { needs: ['ERASE', 'READ'], call: 'eraseEvents(filter: { types: ["$run"] })' },
  'Mutation.cancelRun': { needs: ['CONTROL'] },
  'Mutation.steerRun': { needs: ['CONTROL'] },
  'Mutation.answerApproval': {
    needs: ['CONTROL'],
    call: 'answerApproval(runId: "$run", approvalId: "ask", granted: true)',
  },
  'Mutation.takeDeliveries': { needs: ['CONTROL', 'READ'] },
  'Mutation.reportDeliveries': { needs: ['CONTROL', 'READ'], prepare: CONSUMER },
  'Mutation.resendSetAside': { needs: ['CONTROL', 'READ'], prepare: CONSUMER },
  'Mutation.discardSetAside': { needs: ['CONTROL', 'READ'], prepare: CONSUMER },
  'Mutation.deleteConsumer': { needs: ['CONTROL', 'READ'], prepare: CONSUMER },
};

/** All the other fields that a caller without READ can reach, by its one permission. The rest need READ. */
const ACCESS = 'Access.kind Access.can Access.keyName';
export const RECEIPTS = {
  PUBLISH: `${ACCESS} Event.id PublishResult.status PublishResult.event PublishResult.code PublishResult.reason
    PublishResult.limit PublishBatchResult.results PublishBatchResult.stored PublishBatchResult.duplicates
    PublishBatchResult.dropped PublishBatchResult.rejected TurnClaim.refusal TurnClaim.resumeRunId`,
  SCORE: `${ACCESS} Event.id Score.name Score.value Score.comment Score.event`,
  CONTROL: `${ACCESS} Run.id Run.status Approval.id Approval.granted Approval.comment`,
  MINT: ACCESS,
  ERASE: ACCESS,
};

const OTLP = ['', '/otel', '/api/v1/otel', '/api/public/otel', '/v1/traces'].flatMap((base) =>
  ['traces', 'logs', 'metrics'].map((signal) => [
    `POST ${base}/v1/${signal}`,
    { needs: ['PUBLISH'], body: {} },
  ]),
);

/** `isOpen` routes answer anyone, since they hold no events. `path` is an address that the route takes. */
export const ROUTES = {
  ...Object.fromEntries(OTLP),
  'GET /': { isOpen: true },
  'GET /assets/*': { isOpen: true, path: '/assets/missing.js', status: 404 },
  'GET /healthz': { isOpen: true },
  'GET /graphql': { needs: [], path: '/graphql?query={__typename}' },
  'POST /graphql': { needs: [], body: { query: '{ __schema { types { name } } }' } },
  'POST /mcp': {
    needs: ['READ'],
    takesScoped: true,
    accept: 'application/json, text/event-stream',
    body: { jsonrpc: '2.0', id: 1, method: 'tools/list' },
  },
  'GET /metrics': { needs: ['READ'] },
  'GET /events': { needs: ['READ'] },
  'POST /events': { needs: ['PUBLISH'], body: { type: 'note' } },
  'POST /v2/*': {
    needs: ['PUBLISH'],
    path: `/v2/traces/${'1'.repeat(32)}/spans/${'1'.repeat(16)}/images`,
    body: { image_name: 'a' },
  },
  'POST /leases': { needs: ['PUBLISH'], body: { leaseId: 'l', runs: [] } },
  'POST /leases/check': { needs: ['PUBLISH'], body: { leaseId: 'l', runId: 'none' } },
  'POST /leases/resume': { needs: ['PUBLISH'], body: { leaseId: 'l', runId: 'none', resumeId: 'r' } },
};
