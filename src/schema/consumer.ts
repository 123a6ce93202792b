import type { Delivery, SetAside } from '../alerts/consumer-state.js';
import type { ConsumerStatus } from '../alerts/consumer-status.js';
import { type DeliveryBatch as Batch, Consumers } from '../alerts/consumers.js';
import type { Builder } from './builder.js';
import { andThen, type Context } from './context.js';
import type { Refs } from './refs.js';

const micros = (milliseconds: number | null) => milliseconds && Math.round(milliseconds * 1000);

const NAME = "The consumer's name.";

function defineConsumer(builder: Builder, { Event }: Refs) {
  const ConsumerKind = builder.enumType('ConsumerKind', {
    description: 'Who runs a consumer.',
    values: {
      WEBHOOK: { description: "It is one of a server's `webhooks`." },
      SERVER: { description: "It is one of a server's `consumers`." },
      CLIENT: { description: 'A program runs it, as with `client.consume`.' },
    },
  });

  const SetAsideEvent = builder.objectRef<SetAside>('SetAsideEvent').implement({
    description: 'An event that a consumer kept failing on, and has gone on without.',
    fields: (t) => ({
      cursor: t.field({
        type: 'Cursor',
        description: 'Names it for `resendSetAside` and `discardSetAside`.',
        resolve: ({ position }, _, { cursors }) => cursors.encode(position),
      }),
      event: t.field({
        type: Event,
        nullable: true,
        description: 'Null if it has been erased since.',
        resolve: ({ position }, _, context) =>
          andThen(context.run(context.model.events.at([position])), ([event]) => event),
      }),
      reason: t.exposeString('reason', { description: 'Why its last attempt failed.' }),
      setAsideAt: t.field({ type: 'DateTime', description: 'When.', resolve: ({ at }) => at * 1000 }),
    }),
  });

  return builder.objectRef<ConsumerStatus>('Consumer').implement({
    description:
      'A name, a filter and a stored position. It gets each matching event in order, at least once.',
    fields: (t) => ({
      name: t.exposeString('name', { description: 'Unique in its project.' }),
      kind: t.expose('kind', { type: ConsumerKind, description: 'Who runs it.' }),
      waiting: t.expose('waiting', {
        type: 'SafeInt',
        description:
          'Events that it has yet to handle. With `text` or `metadata`, at most 1,000 are counted.',
      }),
      waitingSince: t.field({
        type: 'DateTime',
        nullable: true,
        description: 'When the oldest of them was stored, leaving out those that are sent again.',
        resolve: ({ waitingSince }) => micros(waitingSince),
      }),
      isHeld: t.exposeBoolean('isHeld', { description: 'Whether a server or a program is at work on it.' }),
      lastWorkedAt: t.field({
        type: 'DateTime',
        nullable: true,
        description: 'When one last was.',
        resolve: ({ workedAt }) => micros(workedAt),
      }),
      failures: t.exposeInt('failures', { description: 'How often its next event has failed so far.' }),
      retryAt: t.field({
        type: 'DateTime',
        nullable: true,
        description: 'When that event is due to be tried again.',
        resolve: ({ retryAt }) => micros(retryAt),
      }),
      lastError: t.exposeString('lastError', {
        nullable: true,
        description:
          'Why its next event has failed; else that retention has passed it in the last day; else why an event is set aside.',
      }),
      missedAt: t.field({
        type: 'DateTime',
        nullable: true,
        description: 'When it was last found that retention had erased events before it had them.',
        resolve: ({ missedAt }) => micros(missedAt),
      }),
      setAside: t.field({
        type: 'SafeInt',
        description: 'How many events are set aside.',
        resolve: ({ setAside }) => setAside.length,
      }),
      setAsideEvents: t.field({
        type: [SetAsideEvent],
        description: 'Those events, the latest first.',
        args: { first: t.arg.int({ required: true, defaultValue: 100, description: 'At most this many.' }) },
        resolve: ({ setAside }, { first }, context, info) =>
          context.list(setAside.toReversed().slice(0, Math.max(0, first)), info),
      }),
    }),
  });
}

/** The two mutations by which a program runs a consumer. */
function addHolding(builder: Builder, { Event, EventFilter, StartAt }: Refs): void {
  const DeliveryType = builder.objectRef<Delivery>('Delivery').implement({
    description: 'An event for a consumer, or the notice that it has missed some.',
    fields: (t) => ({
      id: t.exposeID('id', { description: 'Names it in a report.' }),
      event: t.expose('event', { type: Event, nullable: true, description: 'Null for the notice.' }),
      missed: t.boolean({
        description: 'Whether it is the notice: retention has erased events before the consumer had them.',
        resolve: ({ event }) => event === null,
      }),
    }),
  });

  const DeliveryBatch = builder.objectRef<Batch>('DeliveryBatch').implement({
    description: "A consumer's next deliveries. No other holder gets any while the lease lasts.",
    fields: (t) => ({
      deliveries: t.field({
        type: [DeliveryType],
        description: 'Handle them in this order, and stop at the first that fails.',
        resolve: ({ deliveries }, _, context, info) => context.list(deliveries, info),
      }),
      lease: t.exposeID('lease', { nullable: true, description: 'For reports. Null without deliveries.' }),
      leaseMs: t.exposeInt('leaseMs', { description: 'How long the lease lasts without a report.' }),
      waitMs: t.exposeInt('waitMs', {
        nullable: true,
        description: 'Without deliveries: when to ask again. Null if no event is waiting.',
      }),
    }),
  });

  const DeliveryFailure = builder.inputType('DeliveryFailure', {
    description: 'A delivery that could not be handled. It comes again after a pause.',
    fields: (t) => ({
      delivery: t.id({ required: true, description: 'Its id.' }),
      reason: t.string({
        required: true,
        description: 'It is stored where erasing does not reach, so it must not quote the event.',
      }),
      attempts: t.int({ description: 'Set it aside once it has failed this often. Default: never.' }),
      retryAfterMs: t.int({ description: 'Pause for at least this long, up to ten minutes.' }),
    }),
  });

  builder.mutationFields((t) => ({
    takeDeliveries: t.field({
      type: DeliveryBatch,
      description: "Takes a consumer's next events under a lease. The first call makes the consumer.",
      args: {
        consumer: t.arg.string({ required: true, description: NAME }),
        holder: t.arg.id({
          required: true,
          description: 'Random, and the same for all calls of one process.',
        }),
        filter: t.arg({ type: EventFilter, description: 'Which events. A new filter keeps the position.' }),
        from: t.arg({
          type: StartAt,
          required: true,
          defaultValue: 'NOW',
          description: 'Where a new consumer begins.',
        }),
      },
      resolve: (_, { consumer: name, holder, filter, from }, context) =>
        change(context, (consumers) =>
          consumers.take({ name, kind: 'CLIENT', filter: filter ?? {}, from }, holder),
        ),
    }),
    reportDeliveries: t.boolean({
      description: "Saves a holder's progress, and renews its lease. False if another holder has taken over.",
      args: {
        consumer: t.arg.string({ required: true, description: NAME }),
        lease: t.arg.id({ required: true, description: "The batch's lease." }),
        handled: t.arg.id({ description: 'The last delivery that was handled.' }),
        failure: t.arg({ type: DeliveryFailure, description: 'The one after it. This ends the lease.' }),
        release: t.arg.boolean({ required: true, defaultValue: false, description: 'End the lease.' }),
      },
      resolve: (_, { consumer, lease, handled = null, failure, release }, context) =>
        change(context, (consumers) =>
          consumers.report(consumer, {
            lease,
            handled,
            failure: failure ? { ...failure, attempts: failure.attempts ?? null } : null,
            release,
          }),
        ),
    }),
  }));
}

function change<T>(context: Context, work: (consumers: Consumers) => Promise<T>): Promise<T> {
  return context.write((store) => work(new Consumers(store)));
}

/** Adds the list of consumers, and the mutations that run and look after them. */
export function addConsumers(builder: Builder, refs: Refs): void {
  const Consumer = defineConsumer(builder, refs);
  addHolding(builder, refs);

  builder.queryField('consumers', (t) =>
    t.field({
      type: [Consumer],
      description: 'All consumers and webhooks, by name, with how far behind each is.',
      extensions: { scans: true },
      resolve: async (_, __, context, info) => context.list(await new Consumers(context.store).list(), info),
    }),
  );

  builder.mutationFields((t) => {
    const settle = (action: 'resend' | 'discard', description: string) =>
      t.field({
        type: 'SafeInt',
        description,
        args: {
          consumer: t.arg.string({ required: true, description: NAME }),
          cursor: t.arg({ type: 'Cursor', description: 'The `cursor` of one of them. Default: all.' }),
        },
        resolve(_, { consumer, cursor }, context) {
          const position = cursor == null ? null : context.readCursor(cursor).position;
          return change(context, (consumers) => consumers.settle(consumer, position, action));
        },
      });
    return {
      resendSetAside: settle(
        'resend',
        'Sends again the events that a consumer has set aside. Returns how many.',
      ),
      discardSetAside: settle(
        'discard',
        'Gives up on the events that a consumer has set aside. Returns how many.',
      ),
      deleteConsumer: t.boolean({
        description:
          "Forgets a consumer's position and what it has set aside. One that is still being run begins anew. False if there is none.",
        args: { name: t.arg.string({ required: true, description: NAME }) },
        resolve: (_, { name }, context) => change(context, (consumers) => consumers.delete(name)),
      }),
    };
  });
}
