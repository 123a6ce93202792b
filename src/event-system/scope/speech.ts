import type { EventRecord } from '../header.js';
import type { RunView } from '../queries/runs.js';
import type { SpanView } from '../queries/spans.js';
import type { Meter, Task } from '../task.js';
import { type Grant, reveals } from './grant.js';
import type { Member, Members, Whole } from './members.js';

/**
 * Decides whose words a grant shows. What an agent or a model inside a tool is asked and answers is that tool's
 * arguments and result, so it takes TOOL_DATA. So does all that is said in a run which a tool delegated to.
 */
export class Speech {
  readonly hidesTools: boolean;
  readonly #calledByTool = new WeakMap<Member, boolean>();

  constructor(
    private readonly whole: Whole,
    private readonly members: Members,
    grant: Grant,
  ) {
    this.hidesTools = !reveals(grant, 'TOOL_DATA');
  }

  *isHidden(event: EventRecord, member?: Member): Task<boolean> {
    if (!this.hidesTools) return false;
    if (yield* this.#hidesRun(member ?? (yield* this.members.of(event.runId)))) return true;
    return yield* this.whole.spans.isInTool(event);
  }

  *text(span: SpanView, meter?: Meter): Task<string | null> {
    if (yield* this.isHidden(span.start)) return null;
    return yield* this.whole.spans.text(span, meter, this.hidesTools);
  }

  *answer(run: RunView, meter?: Meter): Task<string | null> {
    if (this.hidesTools && (yield* this.#hidesRun(yield* this.members.of(run.id)))) return null;
    return yield* this.whole.runs.answer(run, meter, this.hidesTools);
  }

  /** Only tools in the scope count: a token that was made for a delegate sees its conversation. */
  *#hidesRun(member: Member | null): Task<boolean> {
    if (!member) return true;
    const { runs, spans } = this.whole;
    const line: Member[] = [];
    let hidden = this.#calledByTool.get(member);
    for (let each = member; hidden === undefined && each.parent && !each.headsCycle; each = each.parent) {
      line.push(each);
      const run = yield* runs.get(each.ties.id);
      const caller = run && (yield* runs.parentSpan(run));
      hidden = caller && (yield* spans.isInTool(caller.start)) ? true : this.#calledByTool.get(each.parent);
    }
    for (const each of line) this.#calledByTool.set(each, hidden ?? false);
    return hidden ?? false;
  }
}
