import { answerApproval } from '../control/approvals.js';
import { cancelRun } from '../control/cancel.js';
import { type Caller, unknownRun } from '../control/control-events.js';
import { steerRun } from '../control/steering.js';
import { badInput } from '../core/errors.js';
import type { Approval as Asked, RunView } from '../event-system/index.js';
import type { Builder } from './builder.js';
import { andThen, type Context } from './context.js';
import type { Refs } from './refs.js';

/** The most characters that a scoped token may give for each argument. */
const TOKEN_LENGTHS = { reason: 2000, comment: 2000, text: 10_000, messageId: 128 };

type Texts = { [Name in keyof typeof TOKEN_LENGTHS]?: string | null | undefined };

/** A run outside a token's scope is unknown, like one that is not stored. */
async function visibleRun(context: Context, id: string): Promise<RunView> {
  const run = await context.getRun(id);
  if (!run) throw unknownRun(id);
  return run;
}

/** Makes a change to a run that the caller can see, and resolves to the run as it is then. */
async function control(
  context: Context,
  id: string,
  texts: Texts,
  change: (by: Caller) => Promise<void>,
): Promise<RunView> {
  const by = { isScoped: context.rights.grant !== null, labels: context.rights.labels };
  for (const [name, most] of by.isScoped ? Object.entries(TOKEN_LENGTHS) : []) {
    if ((texts[name as keyof Texts]?.length ?? 0) > most)
      throw badInput(`A scoped token's "${name}" has at most ${most} characters.`);
  }
  // The caller may have seen the run on another server, which is ahead of this one.
  await context.store.follower.catchUp();
  await visibleRun(context, id);
  await context.write(() => change(by));
  return visibleRun(context, id);
}

/** Adds a run's approvals, and the mutations that stop, answer and steer its agent. */
export function addControl(builder: Builder, { Run }: Refs): void {
  const Approval = builder.objectRef<Asked>('Approval').implement({
    description: 'Something that an agent has asked a person to approve.',
    fields: (t) => ({
      id: t.exposeID('id', { description: 'Its id within its run.' }),
      toolName: t.exposeString('toolName', {
        nullable: true,
        description:
          'The tool that is to be called. Null for a question of another kind, such as an interrupt.',
      }),
      callId: t.exposeString('callId', { nullable: true, description: "That call's id." }),
      arguments: t.expose('arguments', {
        type: 'JSON',
        nullable: true,
        description: "The tool's arguments, or the interrupt's value.",
      }),
      requestedAt: t.expose('requestedAt', { type: 'DateTime', description: 'When it was asked for.' }),
      waiting: t.exposeBoolean('waiting', {
        description:
          'Whether it can be answered: it has no answer, and its run has not ended or been stopped.',
      }),
      granted: t.boolean({
        nullable: true,
        description: 'The first answer. Null while it waits, or if its run ended without one.',
        resolve: ({ answer }) => answer?.granted,
      }),
      comment: t.string({
        nullable: true,
        description: 'What was said with that answer.',
        resolve: ({ answer }) => answer?.comment,
      }),
      answeredAt: t.field({
        type: 'DateTime',
        nullable: true,
        description: 'When it was answered.',
        resolve: ({ answer }) => answer?.event.timestamp,
      }),
    }),
  });

  builder.objectFields(Run, (t) => ({
    approvals: t.field({
      type: [Approval],
      description: "What it has asked a person to approve, oldest first, with a framework's own interrupts.",
      resolve: (run, _, context, info) =>
        andThen(context.text(context.model.runs.approvals(run)), (approvals) =>
          context.list(approvals, info),
        ),
    }),
    cancelRequested: t.boolean({
      description: 'Whether `cancelRun` has asked it to stop. It is RUNNING until its agent has done so.',
      resolve: (run, _, context) => context.run(context.model.runs.cancelRequested(run)),
    }),
  }));

  builder.mutationFields((t) => ({
    cancelRun: t.field({
      type: Run,
      description:
        'Asks the agents of a run and of its delegates to stop. A run that nobody holds is cancelled at once. A finished run is returned as it is.',
      args: {
        id: t.arg.id({ required: true, description: "The run's id." }),
        reason: t.arg.string({ description: 'Why it is stopped. The agent is told.' }),
      },
      resolve: (_, { id, reason }, context) =>
        control(context, id, { reason }, (by) =>
          cancelRun(context.store, id, { reason, by, reader: context.model }),
        ),
    }),
    answerApproval: t.field({
      type: Approval,
      description:
        'Answers an approval. The first answer wins, so read `granted` from the result. One that is over without an answer gives `CONFLICT`.',
      args: {
        runId: t.arg.id({ required: true, description: "The run's id." }),
        approvalId: t.arg.id({ required: true, description: "The approval's id." }),
        granted: t.arg.boolean({ required: true, description: 'Whether the agent may go ahead.' }),
        comment: t.arg.string({ description: 'A remark for the agent.' }),
      },
      async resolve(_, { runId, ...answer }, context) {
        const run = await control(context, runId, answer, (by) =>
          answerApproval(context.store, runId, { ...answer, by }),
        );
        const approvals = await context.text(context.model.runs.approvals(run));
        const approval = approvals.find(({ id }) => id === answer.approvalId);
        if (!approval) throw unknownRun(runId);
        return approval;
      },
    }),
    steerRun: t.field({
      type: Run,
      description:
        'Sends a message to the agent of a run, which takes it before its next step. A run that is not RUNNING gives `CONFLICT`.',
      args: {
        id: t.arg.id({ required: true, description: "The run's id." }),
        text: t.arg.string({ required: true, description: 'The message.' }),
        messageId: t.arg.id({ description: 'An id of your own for it, which makes a retry harmless.' }),
      },
      resolve: (_, { id, ...steering }, context) =>
        control(context, id, steering, (by) => steerRun(context.store, id, { ...steering, by })),
    }),
  }));
}
