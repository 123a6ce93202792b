// The only file that other folders import. Nothing here names a row, or anything else of how the index is laid out.
export type { Key } from './columns/order.js';
export { type EventQuery, EventSystem, type EventSystemOptions } from './event-system.js';
export { type BodyRef, type EventRecord, type Header, recordOf } from './header.js';
export type { Chain } from './queries/chains.js';
export type { Distribution } from './queries/distribution.js';
export type { ErrorPattern } from './queries/error-patterns.js';
export type { EventOrder, Selection } from './queries/event-plan.js';
export type { Within } from './queries/event-within.js';
export type { AgentInfo, EventTypeInfo } from './queries/inventory.js';
export type { LabelValue } from './queries/label-inventory.js';
export { logKey } from './queries/log-order.js';
export type { Range } from './queries/merge.js';
export type { Rank, RankedPage, Ranking } from './queries/ranking.js';
export { type LabelFilter, type RunFilter, wantedLabels } from './queries/run-filter.js';
export type { RunGroup, RunStats, ScoreStats } from './queries/run-stats.js';
export type { RunView } from './queries/runs.js';
export type { SpanFilter } from './queries/span-search.js';
export type { SpanGroup } from './queries/span-stats.js';
export type { SpanView } from './queries/spans.js';
export type { Stats } from './queries/tally.js';
export type { ThreadTotals, ThreadView } from './queries/threads.js';
export { type Reader, ReadModel } from './read-model.js';
export type { ErasableRun, RunToErase } from './readers/erasing-reader.js';
export type { Score } from './readers/run-reader.js';
export type { SpanPage, SpanPageRequest } from './readers/span-reader.js';
export type { Known, KnownRun } from './readers/writing-reader.js';
export { type Grant, REVEALS, type Reveal, reveals, type Scope } from './scope/grant.js';
export { type LastEvent, lastEventIn } from './scope/last-event.js';
export { ScopeIndex } from './scope/scope-index.js';
export { ScopedView } from './scope/scoped-view.js';
export { showBody } from './scope/shown-body.js';
export { type Archive, SHEETS, type SheetName } from './shelf/archive.js';
export { MOST_FAMILIES, type VolumeContent } from './shelf/shelving.js';
export { Volume } from './shelf/volume.js';
export type { Choice } from './shelf/volume-writer.js';
export type { Usage } from './spans/amounts.js';
export type { Status } from './spans/span-table.js';
export {
  bodiesWanted,
  bodyBatches,
  type Meter,
  MUCH_MEMORY,
  Sieve,
  type Sifted,
  type Task,
  Wait,
  type Want,
} from './task.js';
export type { Watch } from './watches/watch.js';
