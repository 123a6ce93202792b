import { setTimeout as sleep } from 'node:timers/promises';
import { labelValue } from '../conventions/index.js';
import { quote } from '../core/errors.js';
import type { JsonObject, JsonValue } from '../core/json.js';
import type { Approval, ControlState } from '../event-system/index.js';
import { readField } from '../events/fields.js';
import { compileFilter } from '../events/filter.js';
import type { Store } from '../store/store.js';
import { approvalsOf, isVerified } from './approvals.js';
import { RUN_CANCELLED, record } from './control-events.js';

/** How long a run that is about to pause is waited for, and how often it is looked at meanwhile. */
const PAUSE_WAIT_MS = 5000;
const LOOK_MS = 25;

export interface ResumeRequest {
  leaseId: string;
  runId: string;
  /** If given, a run of another thread counts as unknown. */
  threadId?: string | null | undefined;
  /** The same for each retry of one attempt, so that an attempt whose answer was lost wins again. */
  resumeId: string;
  /** By the agent's clock, in milliseconds since 1970. */
  timestamp?: number | undefined;
  evenIfWaiting?: boolean | undefined;
  /** The labels that the caller's key stamps. A run with another value for one of them counts as unknown. */
  labels?: Readonly<Record<string, string>> | undefined;
}

type Refusal = 'UNKNOWN' | 'NOT_PAUSED' | 'WAITING';

interface AnsweredApproval extends Pick<Approval, 'id' | 'toolName' | 'callId'> {
  granted: boolean | null;
  comment: string | null;
}

export type Resumption =
  | { resumed: false; reason: Refusal; message: string }
  | {
      resumed: true;
      startId: string;
      threadId: string | null;
      labelKeys: string[];
      /** The `trace_mark` of the run's first start, by which an adapter leads a trace of the new part to this run. */
      traceMark: JsonValue;
      approvals: AnsweredApproval[];
    };

/** A `run_start`. */
interface Start {
  id: string;
  position: number;
  details: JsonObject;
}

interface Turn {
  run: ControlState;
  approvals: Approval[];
  /** The last two starts that resumed it, the latest first. */
  resumes: Start[];
}

async function readStarts(store: Store, runId: string, backward: boolean, count: number): Promise<Start[]> {
  const { model } = store;
  const filter = compileFilter({ runId, types: ['run_start'] });
  const starts = await store.run(
    model.events.find({ filter, order: 'RECEIVED', head: model.head }, { backward }, count),
  );
  const bodies = await store.bodies.read(starts);
  return starts.map(({ id, position }, index) => ({ id, position, details: bodies[index]?.details ?? {} }));
}

async function readTurn(store: Store, runId: string): Promise<Turn | null> {
  // The starts are read before the status. The other way round, a pause that is over could be taken for the next one.
  const starts = await readStarts(store, runId, true, 2);
  const run = await store.run(store.model.control.state(runId));
  const resumes = starts.filter(({ details }) => readField(details, 'resume_id'));
  return run && { run, resumes, approvals: await approvalsOf(store, runId) };
}

function belongsTo(run: ControlState, { threadId, labels = {} }: ResumeRequest): boolean {
  const agrees = ([key, value]: [string, string]) =>
    !Object.hasOwn(run.labels, key) || run.labels[key] === labelValue(value);
  return (threadId == null || threadId === run.threadId) && Object.entries(labels).every(agrees);
}

/** A user may answer before the end that pauses the run has been stored. */
function mayBePausing({ run, approvals, resumes: [last] }: Turn): boolean {
  return run.status === 'RUNNING' && (!last || approvals.some(({ event }) => event.position > last.position));
}

/** The approvals of the pause that has just ended. An agent that was given an older answer might use it again. */
function answersOf(store: Store, { run, approvals, resumes: [, earlier] }: Turn): AnsweredApproval[] {
  const since = earlier?.position ?? 0;
  return approvals.flatMap(({ id, toolName, callId, event, answer }) => {
    const verified = answer && isVerified(store, run, id, answer.event.id) ? answer : null;
    if (answer && (verified ?? { event }).event.position < since) return [];
    return {
      id,
      toolName,
      callId,
      granted: answer && verified?.granted === true,
      comment: answer?.comment ?? null,
    };
  });
}

async function resumption(store: Store, turn: Turn): Promise<Resumption> {
  const { run, resumes } = turn;
  const [first] = await readStarts(store, run.id, false, 1);
  return {
    resumed: true,
    startId: (resumes[0] as Start).id,
    threadId: run.threadId,
    labelKeys: Object.keys(run.labels),
    traceMark: first?.details.trace_mark ?? null,
    approvals: answersOf(store, turn),
  };
}

/**
 * Lets one caller go on with a paused run, by storing a new `run_start` under its lease. That event's id follows from
 * the pause, so of all who try at once, on any server, the log takes only the first.
 */
export async function resumeRun(store: Store, request: ResumeRequest): Promise<Resumption> {
  const { leaseId, runId, resumeId, timestamp = Date.now(), evenIfWaiting, labels } = request;
  const refuse = (reason: Refusal, problem: string): Resumption => {
    return { resumed: false, reason, message: `The run ${quote(runId)} ${problem}.` };
  };
  const deadline = performance.now() + Math.min(PAUSE_WAIT_MS, store.limits.leaseMs);
  await store.follower.catchUp();
  for (let hasTried = false; ; ) {
    const turn = await readTurn(store, runId);
    if (!turn || !belongsTo(turn.run, request)) return refuse('UNKNOWN', 'is not known');
    const { run, approvals, resumes } = turn;
    const isMine = readField(resumes[0]?.details ?? {}, 'resume_id') === resumeId;
    if (run.cancelRequested) {
      // The request may have come just before the new start, where the new holder would not hear of it.
      if (isMine && run.status === 'RUNNING') await record(store, run, RUN_CANCELLED);
      return refuse('NOT_PAUSED', 'has been stopped');
    }
    if (isMine) return resumption(store, turn);
    if (hasTried) return refuse('NOT_PAUSED', 'has been resumed by another caller');
    if (mayBePausing(turn) && performance.now() < deadline) {
      await sleep(LOOK_MS);
      continue;
    }
    if (run.status !== 'PAUSED') return refuse('NOT_PAUSED', `is ${run.status}`);
    const waiting = evenIfWaiting ? undefined : approvals.find((approval) => approval.waiting);
    if (waiting) return refuse('WAITING', `waits for an answer to the approval ${quote(waiting.id)}`);
    const details = { lease_id: leaseId, resume_id: resumeId };
    await record(store, run, {
      type: 'run_start',
      key: resumes[0]?.position ?? 0,
      details,
      timestamp,
      by: { labels },
    });
    hasTried = true;
  }
}
