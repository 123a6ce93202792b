import type {
  RunHeadFragment,
  RunReadingFragment,
  RunRequestFragment,
  RunToolsFragment,
} from '../generated/graphql.js';
import type { Session } from './session.js';
import type { LiveApproval, LiveSpan, Turn } from './shapes.js';
import { SpanSet } from './span-set.js';
import { Speech } from './speech.js';

/** A run as a query gave it. */
export type Reading = RunReadingFragment & Partial<RunRequestFragment & RunToolsFragment>;

/**
 * One run, put together from readings and from what is pushed. While it streams, pushes alone keep it up to date.
 * Any other change makes it `due` for a reading, and only a reading ends it, so its end comes with its whole answer.
 */
export class TrackedRun {
  spans: SpanSet | undefined;
  /** Whether the spans that it had when it was read have all arrived. */
  hasSpans = false;
  #speech: Speech | undefined;
  #head: RunHeadFragment | undefined;
  #spanCount = 0;
  #tools: { tools: LiveSpan[]; toolCount: number } = { tools: [], toolCount: 0 };
  #approvals: readonly LiveApproval[] = [];
  /** Whether they may have changed since the last reading was asked for. */
  #lacksApprovals = false;
  #request: { title: string | null; text: string | null } | undefined;
  #answer: { text: string | null; cursor: string } = { text: null, cursor: '' };
  /** The answer of the latest reading. */
  #read: { text: string | null; cursor: string } = this.#answer;
  #streaming = false;
  /** The last push since a reading was asked for. */
  #unread: RunHeadFragment | 'unknown' | undefined = 'unknown';

  constructor(
    private readonly session: Session,
    readonly id: string,
  ) {}

  /** Undefined until it has been read, and while the server has no such run. */
  get head(): RunHeadFragment | undefined {
    return this.#head;
  }

  get due(): boolean {
    const unread = this.#unread;
    if (this.#lacksApprovals) return true;
    if (unread === undefined || unread === 'unknown') return unread === 'unknown';
    return !this.#streaming || !this.hasSpans || unread.status !== 'RUNNING' || this.lacksRequest;
  }

  get lacksRequest(): boolean {
    return !this.#request || this.#request.title !== this.#head?.title;
  }

  /** Notes whether a reading is on its way, which will cover all pushes so far. If none is, one is due. */
  expect(reading: boolean): void {
    this.#unread = reading ? undefined : 'unknown';
    if (reading) this.#lacksApprovals = false;
  }

  push(head: RunHeadFragment): void {
    this.#unread = head;
    if (
      head.status === 'RUNNING' &&
      this.#head?.status === 'RUNNING' &&
      head.eventCount >= this.#head.eventCount
    )
      this.#head = head;
  }

  read(reading: Reading | null, cursor: string): void {
    if (!reading) {
      this.#head = undefined;
      return;
    }
    const { answer, approvals, allSpans, request, toolSpans, ...head } = reading;
    const isBehind = head.status === 'RUNNING' && head.eventCount < (this.#head?.eventCount ?? 0);
    if (!isBehind) this.#head = head;
    this.#approvals = approvals;
    this.#spanCount = allSpans.totalCount;
    if (cursor >= this.#answer.cursor || head.status !== 'RUNNING') this.#answer = { text: answer, cursor };
    if (request !== undefined) this.#request = { title: head.title, text: request };
    this.#read = { text: answer, cursor };
    if (this.lacksRequest) this.#unread ??= 'unknown';
    if (toolSpans) {
      const tools = toolSpans.nodes.map((span) => ({ ...span, runId: this.id }));
      this.#tools = { tools, toolCount: toolSpans.totalCount };
    }
  }

  /** Subscribes to its spans and text, or ends that. Without them, readings keep it up to date. */
  follow(spans: 'always' | 'if there is room' | 'no'): void {
    if (spans === 'no') {
      this.spans?.stop();
      this.spans = undefined;
      this.hasSpans = false;
    } else this.spans ??= new SpanSet(this.session, this.id, spans === 'always' ? undefined : () => {});
    if (this.spans && this.#head?.status === 'RUNNING') {
      this.#speech ??= new Speech(this.session, this.id, this.spans, () => {
        this.#lacksApprovals = true;
      });
    } else {
      this.#speech?.stop();
      this.#speech = undefined;
    }
  }

  turn(): Turn | undefined {
    if (!this.#head) return undefined;
    this.hasSpans ||= this.spans !== undefined && this.spans.byId.size >= this.#spanCount;
    const said = this.#speech?.latest(this.#read);
    this.#streaming = said?.isOpen ?? false;
    // A reading may hold a few deltas more than its cursor says, and the text must not shrink while those arrive.
    const isRead = said?.isOpen && this.#answer.text?.startsWith(said.text);
    if (said && said.cursor > this.#answer.cursor && !isRead) this.#answer = said;
    const tools = this.hasSpans ? this.spans?.lists.tools : undefined;
    return {
      ...this.#head,
      request: this.#request?.text ?? null,
      answer: this.#answer.text,
      approvals: this.#approvals,
      ...(tools ? { tools, toolCount: tools.length } : this.#tools),
    };
  }
}
