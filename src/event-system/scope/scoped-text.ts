import type { SpanContent } from '../../conventions/index.js';
import type { EventRecord } from '../header.js';
import type { SpanView } from '../hot/spans/span-view.js';
import { type Audience, NOTHING_AROUND, type Surroundings, seesAll } from '../hot/visibility/audience.js';
import type { RunView } from '../query/runs.js';
import type { LateEvents, Verdict } from '../readers/visibility-reader.js';
import type { Meter, Task } from '../task.js';
import { type Grant, reveals, revealsToolNamed, withToolData } from './grant.js';
import type { Member, Members, Whole } from './members.js';
import { holdsToolData } from './shown-body.js';
import { showContent } from './shown-content.js';

const OUTSIDE_SCOPE: Audience = { toolData: false, prompts: false, around: { inTool: true, internal: true } };

/** Asks the store for the text of a scope's runs, as far as a grant shows it. */
export class ScopedText {
  /** Whether the grant leaves any text out. */
  readonly hidesSome: boolean;
  readonly #rights: Pick<Audience, 'toolData' | 'prompts'>;
  readonly #around = new WeakMap<Member, Surroundings>();

  constructor(
    private readonly whole: Whole,
    private readonly members: Members,
    private readonly grant: Grant,
  ) {
    this.#rights = { toolData: reveals(grant, 'TOOL_DATA'), prompts: reveals(grant, 'PROMPTS') };
    this.hidesSome = !seesAll(this.#rights);
  }

  *judge(event: EventRecord, member: Member): Task<Verdict & { revealsTool?: boolean }> {
    const { grant, whole } = this;
    const mayBeNamed = grant.revealTools !== undefined && holdsToolData(event.type);
    const revealsTool = mayBeNamed && revealsToolNamed(grant, yield* whole.visibility.toolOf(event));
    const toolData = this.#rights.toolData || revealsTool;
    const plainly = this.hidesSome ? whole.visibility.judgePlainly(event, toolData) : 'shown';
    if (plainly) return { dueAt: event.position, hidden: plainly === 'hidden', revealsTool };
    const audience = { ...this.#rights, toolData, around: yield* this.#aroundRun(member) };
    return { ...(yield* whole.visibility.judge(event, audience)), revealsTool };
  }

  /** See `VisibilityReader.lateEvents`. */
  *lateEvents(runId: string): Task<LateEvents> {
    return this.hidesSome
      ? yield* this.whole.visibility.lateEvents(runId, this.#rights.prompts)
      : { inMemory: new Map() };
  }

  *text(span: SpanView, meter?: Meter): Task<string | null> {
    return yield* this.whole.spans.text(span, meter, yield* this.#audienceOf(span.start.runId));
  }

  *content(span: SpanView, meter?: Meter): Task<SpanContent> {
    const { spans } = this.whole;
    const isNamed = ({ kind, name }: SpanView) => kind === 'TOOL' && revealsToolNamed(this.grant, name);
    const audience = yield* this.#audienceOf(span.start.runId);
    const isWidened = isNamed(span) && audience !== OUTSIDE_SCOPE;
    const content = yield* spans.content(span, meter, isWidened ? { ...audience, toolData: true } : audience);
    // The content is as of now, and the span may have failed or changed its kind since it was viewed.
    const current = (yield* spans.of(span.start)) ?? span;
    if (isWidened && !isNamed(current)) return yield* this.content(current, meter);
    return showContent(isWidened ? withToolData(this.grant) : this.grant, current, content);
  }

  *title(run: RunView): Task<string | null> {
    return yield* this.whole.runs.title(run, yield* this.#audienceOf(run.id));
  }

  *request(run: RunView): Task<string | null> {
    return yield* this.whole.runs.request(run, yield* this.#audienceOf(run.id));
  }

  *answer(run: RunView, meter?: Meter, characters?: number): Task<string | null> {
    return yield* this.whole.runs.answer(run, meter, characters, yield* this.#audienceOf(run.id));
  }

  *#audienceOf(runId: string | null): Task<Audience> {
    const member = yield* this.members.of(runId);
    return member ? { ...this.#rights, around: yield* this.#aroundRun(member) } : OUTSIDE_SCOPE;
  }

  /** What surrounds the spans that delegated to a run. Only those in the scope count: a token for a delegate sees its conversation. */
  *#aroundRun(member: Member): Task<Surroundings> {
    const { runs, visibility } = this.whole;
    const line: Member[] = [];
    let top = member;
    for (; this.hidesSome && !this.#around.has(top) && top.parent && !top.headsCycle; top = top.parent)
      line.push(top);
    let around = this.#around.get(top) ?? NOTHING_AROUND;
    for (const each of line.reverse()) {
      const run = yield* runs.get(each.links.id);
      const caller = run && (yield* runs.parentSpan(run));
      const own = caller ? yield* visibility.surroundings(caller.start) : NOTHING_AROUND;
      around = { inTool: around.inTool || own.inTool, internal: around.internal || own.internal };
      this.#around.set(each, around);
    }
    return around;
  }
}
