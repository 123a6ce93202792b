import { now } from '../../core/time.js';
import type { Parts } from '../cold/parts.js';
import type { EventRecord } from '../header.js';
import type { Run } from '../hot/run.js';
import { isForHolder } from '../hot/runs/run-control.js';
import { isHeld, runStatus } from '../hot/runs/run-status.js';
import type { Tables } from '../hot/tables.js';
import { pairsOf } from '../part/labels.js';
import type { Status } from '../part/status.js';
import type { Task } from '../task.js';

const SLICE_RUNS = 256;

/** What the server needs to know of a run to stop, resume or abandon it. */
export interface ControlState {
  id: string;
  firstPosition: number;
  threadId: string | null;
  status: Status;
  /** The timestamp of its latest own event. */
  lastActivityAt: number;
  /** Those that its own events give. */
  labels: Record<string, string>;
  leases: string[];
  /** Whether it is running under a lease, so that an agent is expected to hear of requests. */
  isHeld: boolean;
  isLapsed: boolean;
  cancelRequested: boolean;
  /** The position of the last event that says whether its agent is alive: its own, or the server's verdict. */
  version: number;
}

export interface EventForHolder extends EventRecord {
  run: { id: string; firstPosition: number };
}

/** What has happened to the runs of one lease. */
export interface LeaseNews {
  /** The requests and answers for its holder, in log order. */
  events: EventForHolder[];
  /** The runs that its holder has listed, and that count as abandoned. */
  lapsed: ControlState[];
  /** The first positions of the runs that name it, and that its holder has not listed. */
  unlisted: number[];
}

/** Whether a run was asked to stop, and has since paused or been abandoned, so that nobody will end it. */
export function isLeftStopping({ cancelRequested, status }: ControlState): boolean {
  return cancelRequested && (status === 'PAUSED' || status === 'ABANDONED');
}

function* stateOf(tables: Tables, run: Run): Task<ControlState | null> {
  if (!run.upToDate) yield* tables.updater.updateInSlices(run);
  if (run.isDropped || !run.isListed) return null;
  const { events } = tables;
  const { control } = run;
  return {
    id: run.id as string,
    firstPosition: run.firstPosition,
    threadId: events.names.text(events.threadOf(run.threadRow)),
    status: runStatus(tables, run, now()),
    lastActivityAt: events.timestamp.get(run.last),
    labels: Object.fromEntries(pairsOf(run.ownLabels)),
    leases: [...(control?.leases.keys() ?? [])],
    isHeld: isHeld(tables, run),
    isLapsed: control?.isLapsed ?? false,
    cancelRequested: control?.cancelRequested ?? false,
    version: Math.max(events.position.get(run.lastHeard), control?.judgedAt ?? 0),
  };
}

/** The questions about leases and requests to agents. They are the server's own, so no scoped view has them. */
export class ControlReader {
  constructor(private readonly parts: Parts) {}

  /** Whether {@link quietRuns} may find something, now or later. */
  get hasLeasedRuns(): boolean {
    return this.parts.tables.leased.all.size > 0;
  }

  *state(runId: string): Task<ControlState | null> {
    const { tables } = yield* this.parts.ofRun(runId);
    const run = tables.runs.get(runId);
    return run ? yield* stateOf(tables, run) : null;
  }

  /** The leases whose holders are to hear of an event that has just been applied. */
  leasesToTell({ type, runId }: EventRecord): Iterable<string> {
    return (isForHolder(type) && this.parts.tables.runs.get(runId)?.control?.leases.keys()) || [];
  }

  /**
   * The leased runs whose agents have sent nothing after a position, and that are held or left stopping. It forgets
   * those that have ended.
   */
  *quietRuns(since: number): Task<ControlState[]> {
    const { tables } = this.parts;
    const found: ControlState[] = [];
    for (const [index, run] of [...tables.leased.all].entries()) {
      if (index % SLICE_RUNS === SLICE_RUNS - 1) yield;
      if (run.isDropped || tables.events.position.get(run.lastHeard) > since) continue;
      const state = yield* stateOf(tables, run);
      if (state && (state.isHeld || isLeftStopping(state))) found.push(state);
      else tables.leased.remove(run);
    }
    return found;
  }

  /**
   * It tells only of runs that name the lease, and only what came after they did.
   * @param listed The runs that the lease's holder says it has open. They may have been evicted while it was cut off.
   */
  *news(lease: string, listed: readonly string[], after: number): Task<LeaseNews> {
    const { parts } = this;
    // Events may arrive during a pause. Each run must be read up to the same position, or a cursor could pass one.
    const { head } = parts.tables;
    const news: LeaseNews = { events: [], lapsed: [], unlisted: [] };
    const takeEvents = (tables: Tables, { id, firstPosition, control }: Run) => {
      const from = Math.max(after, control?.leases.get(lease) ?? head);
      for (const row of control?.rows ?? []) {
        const position = tables.events.position.get(row);
        if (position > from && position <= head && isForHolder(tables.events.typeOf(row)))
          news.events.push({ ...tables.record(row), run: { id: id as string, firstPosition } });
      }
    };
    const ids = new Set(listed);
    for (const run of parts.tables.leased.under(lease)) {
      if (ids.has(run.id as string)) continue;
      takeEvents(parts.tables, run);
      news.unlisted.push(run.firstPosition);
    }
    for (const [index, id] of [...ids].entries()) {
      if (index % SLICE_RUNS === SLICE_RUNS - 1) yield;
      const { tables } = yield* parts.ofRun(id);
      const run = tables.runs.get(id);
      if (!run?.control?.leases.has(lease)) continue;
      takeEvents(tables, run);
      const state = run.control.isLapsed ? yield* stateOf(tables, run) : null;
      if (state?.isLapsed && state.status === 'ABANDONED') news.lapsed.push(state);
    }
    news.events.sort((a, b) => a.position - b.position);
    return news;
  }
}
