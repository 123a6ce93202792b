import type { ChatEvent, Chunk, ChunksDetails, DeltaTemplate, TextDetails } from '../../events/chat.js';

/** `stopped` is by `cancelRun`. `cut-off` is by the end of the app's process, or by an abort of its own. */
export type TurnStatus = 'running' | 'paused' | 'done' | 'failed' | 'stopped' | 'cut-off';

/** What was sent between one input and the next. A turn has a further stage each time that it is resumed. */
export interface ChatStage {
  /** The id of its `ui_turn`. It and `input` are null if the app sent chunks unasked. */
  readonly id: string | null;
  readonly input: unknown;
  readonly chunks: readonly Chunk[];
}

export interface ChatApproval {
  readonly id: string;
  readonly toolName: string | null;
  readonly arguments: unknown;
  /** Null until it is answered. */
  readonly granted: boolean | null;
  readonly comment: string | null;
}

/** What a user said to a turn while it ran. */
export interface ChatSteering {
  readonly id: string;
  readonly text: string;
  /** Whether the agent has read it. It does so between two steps, so never during its last. */
  readonly taken: boolean;
}

/** A run of a chat. It never changes: each event gives a new one. */
export interface ChatTurn {
  readonly runId: string;
  readonly status: TurnStatus;
  /** These two are what the run declared. */
  readonly request: string | null;
  readonly answer: string | null;
  readonly stages: readonly ChatStage[];
  readonly approvals: readonly ChatApproval[];
  readonly steering: readonly ChatSteering[];
  /** The latest value of each name. */
  readonly scores: Readonly<Record<string, number>>;
}

export interface ChatOptions {
  /** Whose chunks to read, such as `ai-sdk`. */
  protocol: string;
  /** Leaves out the runs that did not start with these labels. A scoped token needs none, and cannot read them. */
  labels?: Record<string, string | number | boolean> | undefined;
}

interface Entry {
  turn: ChatTurn;
  hasLabels: boolean;
  stopRequested: boolean;
  /** `abandoned` may yet be taken back, and `final` not. */
  end: 'abandoned' | 'final' | undefined;
  /** Its streams of deltas, by the events that opened them. */
  readonly templates: Map<string | null, DeltaTemplate>;
}

const textOf = (value: unknown) => (typeof value === 'string' ? value : null);
const isChunk = (value: unknown) => typeof Object(value).type === 'string';

function withChunks({ stages }: ChatTurn, chunks: readonly Chunk[]): Partial<ChatTurn> {
  const last = stages.at(-1) ?? { id: null, input: null, chunks: [] };
  return { stages: [...stages.slice(0, -1), { ...last, chunks: last.chunks.concat(chunks) }] };
}

function statusOfEnd({ outcome, success }: ChatEvent['details'], stopRequested: boolean): TurnStatus {
  if (outcome === 'cancelled') return stopRequested ? 'stopped' : 'cut-off';
  if (outcome === 'paused') return 'paused';
  return success === false ? 'failed' : 'done';
}

/** Notes what an event says of its run's life, and returns the run's status. */
function statusAfter(entry: Entry, { type, details }: ChatEvent): TurnStatus {
  const { status } = entry.turn;
  if (entry.end === 'final') return status;
  switch (type) {
    case 'cancel_request':
      entry.stopRequested = true;
      return status;
    case 'run_cancelled':
      entry.end = 'final';
      return status === 'running' || status === 'paused' ? 'stopped' : status;
    case 'run_abandoned':
      if (status !== 'running') return status;
      entry.end = 'abandoned';
      return 'cut-off';
    case 'run_complete':
      entry.end = undefined;
      return statusOfEnd(details, entry.stopRequested);
    case 'run_start':
      entry.end = undefined;
      return 'running';
    case 'run_recovered':
    case 'ui_chunks':
    case 'ui_text':
      if (entry.end !== 'abandoned') return status;
      entry.end = undefined;
      return 'running';
    default:
      return status;
  }
}

/** The turns of a thread, put together from its events in log order. It knows no protocol's chunks. */
export class ChatLog {
  readonly #entries = new Map<string, Entry>();

  constructor(private readonly options: ChatOptions) {}

  /** The runs that have sent something, oldest first. */
  get turns(): ChatTurn[] {
    const shown = [...this.#entries.values()].filter(
      (entry) => entry.hasLabels && entry.turn.stages.length > 0,
    );
    return shown.map(({ turn }) => turn);
  }

  /** The latest `ui_turn`, which `claimTurn` takes as `after`. */
  get lastTurnId(): string | null {
    return this.turns.flatMap(({ stages }) => stages).findLast(({ id }) => id !== null)?.id ?? null;
  }

  /** All runs of the thread by their ids, also those that have sent nothing. */
  get runs(): Map<string, ChatTurn> {
    return new Map([...this.#entries].map(([id, { turn }]) => [id, turn]));
  }

  add(event: ChatEvent): void {
    if (event.runId === null) return;
    const entry = this.#entries.get(event.runId) ?? this.#begin(event.runId, event);
    entry.turn = { ...entry.turn, ...this.#contentOf(entry, event), status: statusAfter(entry, event) };
  }

  /** Returns whether it had the run. */
  erase(runId: string): boolean {
    return this.#entries.delete(runId);
  }

  #begin(runId: string, { metadata }: ChatEvent): Entry {
    const labels = Object.entries(this.options.labels ?? {});
    const entry: Entry = {
      turn: {
        runId,
        status: 'running',
        request: null,
        answer: null,
        stages: [],
        approvals: [],
        steering: [],
        scores: {},
      },
      hasLabels: labels.every(([key, value]) => metadata[key] != null && `${metadata[key]}` === `${value}`),
      stopRequested: false,
      end: undefined,
      templates: new Map(),
    };
    this.#entries.set(runId, entry);
    return entry;
  }

  #contentOf({ turn, templates }: Entry, { id, type, parentEventId, details }: ChatEvent): Partial<ChatTurn> {
    const { approvals, steering } = turn;
    const isOwnProtocol = details.protocol === this.options.protocol;
    switch (type) {
      case 'ui_turn':
        return isOwnProtocol ? { stages: [...turn.stages, { id, input: details.input, chunks: [] }] } : {};
      case 'ui_chunks': {
        const { chunks, opens } = details as unknown as ChunksDetails;
        if (!isOwnProtocol || !Array.isArray(chunks)) return {};
        if (isChunk(opens?.chunk)) templates.set(id, opens as DeltaTemplate);
        return withChunks(turn, chunks.filter(isChunk));
      }
      case 'ui_text': {
        const template = templates.get(parentEventId);
        const { content, chunk } = details as unknown as TextDetails;
        return template
          ? withChunks(turn, [{ ...(chunk ?? template.chunk), [template.field]: content }])
          : {};
      }
      case 'run_start':
        return { request: turn.request ?? textOf(details.message) };
      case 'run_complete':
        return { answer: textOf(details.result) };
      case 'approval_request': {
        const id = String(details.approval_id);
        if (approvals.some((approval) => approval.id === id)) return {};
        const asked = { id, toolName: textOf(details.tool_name), arguments: details.arguments ?? null };
        return { approvals: [...approvals, { ...asked, granted: null, comment: null }] };
      }
      case 'approval_response': {
        const answer = { granted: details.granted === true, comment: textOf(details.comment) };
        const isAnswered = ({ id, granted }: ChatApproval) => id === details.approval_id && granted === null;
        return { approvals: approvals.map((each) => (isAnswered(each) ? { ...each, ...answer } : each)) };
      }
      case 'steering_request': {
        const said = { id: String(details.message_id), text: textOf(details.content) ?? '', taken: false };
        return { steering: [...steering, said] };
      }
      case 'steering':
        return {
          steering: steering.map((each) =>
            each.id === details.message_id ? { ...each, taken: true } : each,
          ),
        };
      case 'run_score': {
        const name = textOf(details.name);
        return name === null ? {} : { scores: { ...turn.scores, [name]: Number(details.value) } };
      }
      default:
        return {};
    }
  }
}
