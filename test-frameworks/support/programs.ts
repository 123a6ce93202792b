// Random programs of calls, and how a stack runs them. Every text names its user, and all that is internal holds MARK.
import fc from 'fast-check';

export const MARK = 'XINTERNALX';

const rarely = fc.nat(4).map((number) => number === 4);
const maybe = (arbitrary) => fc.option(arbitrary, { freq: 2, nil: undefined });

/** A call of an agent. Its tool and its guard may each make a further call. */
function calls(guards, depth) {
  const inner = depth > 0 ? maybe(calls(guards, depth - 1)) : fc.constant(undefined);
  const guard =
    guards && fc.record({ kind: fc.constantFrom(...guards.kinds), blocks: fc.boolean(), call: inner });
  return fc.record({
    stream: fc.boolean(),
    fails: rarely,
    tool: maybe(fc.record({ throws: rarely, call: inner })),
    guard: guard ? maybe(guard) : fc.constant(undefined),
  });
}

/** One user's turn: a call that is for the user, with others before and after it. Without `withRun` it is that call alone. */
function turns(guards) {
  const sides = fc.array(fc.record({ internal: fc.boolean(), call: calls(guards, 1) }), { maxLength: 2 });
  return fc.record({
    main: calls(guards, 2),
    withRun: fc.option(
      fc.record({ request: fc.boolean(), answer: fc.boolean(), throws: rarely, before: sides, after: sides }),
      { freq: 5, nil: undefined },
    ),
  });
}

export function programs({ guards }) {
  return fc.record({
    turns: fc.tuple(turns(guards), turns(guards)),
    together: fc.boolean(),
    oneTrace: fc.boolean(),
    tracesFirst: fc.boolean(),
  });
}

/** A call with a guard, whose own call lets the model finish first. */
const checked = (stream, kind, blocks) => ({ stream, guard: { kind, blocks, call: { stream, tool: {} } } });
const blocked = (stream, kind) => checked(stream, kind, true);
const plainly = { before: [], after: [] };

/** Programs that are always tried, since chance seldom writes them. */
export const EXAMPLES = [
  [{ main: blocked(true, 'input') }, { main: blocked(false, 'input'), withRun: plainly }],
  [{ main: blocked(true, 'output') }, { main: blocked(false, 'output'), withRun: plainly }],
  [{ main: checked(true, 'input') }, { main: { ...checked(true, 'output'), tool: {} } }],
  [{ main: checked(false, 'input') }, { main: checked(false, 'output'), withRun: plainly }],
  [{ main: { tool: {} } }, { main: {}, withRun: plainly }],
].flatMap((turns) => [[{ turns, tracesFirst: false }], [{ turns, tracesFirst: true }]]);

export const requestOf = (user) => `Question of ${user}`;
export const answerOf = (user) => `The whole answer for ${user}`;

/** Whether a guard keeps a call's answer from its user. */
export function isBlocked({ guard }) {
  return Boolean(guard?.blocks && (guard.kind === 'input' || guard.kind === 'output'));
}

/** Runs programs on one stack, and scripts the mock model for them. */
export class Player {
  #plans = new Map();

  constructor(stack, model) {
    this.stack = stack;
    this.model = model;
    model.script = ({ text, called }) => {
      const { call, answer, secret } = this.#plans.get(text);
      const input = JSON.stringify({ city: secret });
      if (call.tool && called.length === 0)
        return { calls: [{ id: `call_${crypto.randomUUID()}`, name: 'look_up', arguments: input }] };
      return call.fails ? { refusal: secret } : { text: answer, reasoning: secret };
    };
  }

  /** `onRun` is awaited with the run's id before any call, where `withRun` gives one. */
  async turn({ main, withRun }, user, onRun) {
    const secret = `${MARK} of ${user}`;
    // LangGraph has streamed a text to its user by the time that a guard can see it.
    const isHeld = this.stack.guards && isBlocked(main) && (!main.stream || this.stack.guards?.holdsStream);
    const said = { name: 'assistant', prompt: requestOf(user), answer: isHeld ? secret : answerOf(user) };
    if (!withRun) return this.#call(main, secret, { ...said, user, threadId: user }).catch(() => {});

    const options = {
      threadId: user,
      labels: { user },
      request: withRun.request ? requestOf(user) : undefined,
    };
    const work = async (runId, run) => {
      await onRun(runId);
      const side = ({ internal, call }) => {
        const note = () => run.publish({ type: 'step', details: { content: secret } });
        // A call beside the agent is speech if it streams, unless it is declared internal.
        if (!internal) return this.#inner({ ...call, stream: false }, secret);
        return run.internal(() => this.#inner(call, secret).finally(note));
      };
      for (const each of withRun.before) await side(each);
      const text = await this.#call(main, secret, said).catch(() => undefined);
      for (const each of withRun.after) await side(each);
      if (withRun.throws) throw new Error(secret);
      return withRun.answer ? text : undefined;
    };
    await this.stack.withRun(options, work).catch(() => {});
  }

  /** Makes a call that is not for the user, if there is one, and recovers from its failure. */
  async #inner(call, secret) {
    const number = this.#plans.size;
    const said = {
      name: `helper_${number}`,
      prompt: `${secret} asks ${number}`,
      answer: `${secret} answers`,
    };
    if (call) await this.#call(call, secret, said).catch(() => {});
  }

  #call(call, secret, { answer, ...options }) {
    const { stream, tool, guard } = call;
    this.#plans.set(options.prompt, { call, answer, secret });
    return this.stack.call(this.model.url, {
      ...options,
      stream,
      system: secret,
      tool: async () => {
        await this.#inner(tool.call, secret);
        if (tool.throws) throw new Error(secret);
        return secret;
      },
      guard: guard && {
        kind: guard.kind,
        blocks: () => this.#inner(guard.call, secret).then(() => guard.blocks),
      },
    });
  }
}
