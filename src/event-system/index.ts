// The only file that other folders import. Nothing here names a row, or anything else of how the index is laid out.

export { type Archive, COLUMN_SETS, type ColumnSetName } from './cold/archive.js';
export { type IndexSegmentContent, MOST_GROUPS } from './cold/eviction.js';
export { IndexSegment } from './cold/index-segment.js';
export type { Choice } from './cold/segment-writer.js';
export type { Key, Range } from './columns/order.js';
export { type EventQuery, EventSystem, type EventSystemOptions } from './event-system.js';
export { type BodyRef, type EventRecord, type Header, IMPORTED, recordOf } from './header.js';
export type { Approval } from './hot/content/run-approvals.js';
export type { SpanView } from './hot/spans/span-view.js';
export type { Usage } from './part/amounts.js';
export type { EventOrder, Selection, Within } from './part/event-source.js';
export { type LabelFilter, type RunFilter, wantedLabels } from './part/run-filter.js';
export type { Status } from './part/status.js';
export type { Chain } from './query/chains.js';
export type { Distribution } from './query/distribution.js';
export type { ErrorPattern } from './query/error-patterns.js';
export type { Grouping, GroupOrder } from './query/groups.js';
export type { AgentInfo, EventTypeInfo } from './query/inventory.js';
export type { LabelValue } from './query/label-inventory.js';
export { logKey } from './query/log-order.js';
export type { Rank, RankedPage, Ranking } from './query/ranking.js';
export { DURATION_BOUNDS, emptyLedger, type RunLedger } from './query/run-ledger.js';
export type { RunStats, RunStatsGroup, ScoreStats } from './query/run-stats.js';
export type { RunView } from './query/runs.js';
export type { SpanFilter } from './query/span-search.js';
export type { SpanGroup } from './query/span-stats.js';
export type { Stats } from './query/tally.js';
export type { ThreadTotals, ThreadView } from './query/threads.js';
export { type Reader, ReadModel } from './read-model.js';
export { type ControlState, type EventForHolder, isLeftStopping } from './readers/control-reader.js';
export type { ErasableRun, RunToErase } from './readers/erasing-reader.js';
export type { Score } from './readers/run-reader.js';
export type { SpanPage, SpanPageRequest } from './readers/span-reader.js';
export type { Known, KnownRun } from './readers/writing-reader.js';
export {
  createGrant,
  type Grant,
  problemOfType,
  REVEALS,
  type Reveal,
  reveals,
  type Scope,
} from './scope/grant.js';
export { type LastEvent, lastEventIn } from './scope/last-event.js';
export { ScopeIndex } from './scope/scope-index.js';
export { ScopedView } from './scope/scoped-view.js';
export { showBody } from './scope/shown-body.js';
export {
  bodiesWanted,
  bodyBatches,
  type Meter,
  MISSING_EVENTS,
  MUCH_MEMORY,
  type Prefilter,
  PrefilterRequest,
  type Task,
  Wait,
  type Want,
} from './task.js';
export type { Watch } from './watch/watch.js';
