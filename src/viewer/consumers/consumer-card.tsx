import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Client } from '../../client/index.js';
import { href } from '../data/route.js';
import { session } from '../data/session.js';
import {
  type ConsumerKind,
  DeleteConsumerDocument,
  DiscardSetAsideDocument,
  ResendSetAsideDocument,
} from '../generated/graphql.js';
import { duration, plural, shortId, shortTime, whole } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { Facts } from '../ui/parts.js';
import { WriteDialog } from '../ui/write-dialog.js';
import { type Consumer, standingOf } from './standing.js';

const KINDS: Record<ConsumerKind, string> = {
  WEBHOOK: 'Webhook',
  SERVER: 'In the server',
  CLIENT: 'In a program',
};

interface Props {
  consumer: Consumer;
  /** The page has changed it. */
  onChange(): void;
}

/** A button that asks before it changes a consumer. */
function Action(props: {
  label: string;
  question: string;
  dangerous?: boolean;
  write(client: Client): Promise<unknown>;
  children: ComponentChildren;
}) {
  const [open, setOpen] = useState(false);
  if (!session.offers('CONTROL')) return null;
  return (
    <>
      <button type="button" class="small" onClick={() => setOpen(true)}>
        {props.label}
      </button>
      {open && (
        <WriteDialog
          title={props.question}
          action={props.label}
          dangerous={props.dangerous}
          write={props.write}
          onClose={() => setOpen(false)}
        >
          <p>{props.children}</p>
        </WriteDialog>
      )}
    </>
  );
}

/** @param props.cursor Of one event that is set aside. Without it, the buttons are for all. */
function SettleActions({ consumer, cursor, onChange }: Props & { cursor?: string }) {
  const variables = { consumer: consumer.name, cursor };
  const what = cursor ? 'this event' : plural(consumer.setAside, 'event');
  return (
    <div class="settle">
      <Action
        label={cursor ? 'Send again' : 'Send all again'}
        question={`Send ${what} again?`}
        write={(client) => client.query(ResendSetAsideDocument, variables).then(onChange)}
      >
        “{consumer.name}” will get {what} before any that are waiting.
      </Action>
      <Action
        label={cursor ? 'Discard' : 'Discard all'}
        question={`Discard ${what}?`}
        dangerous
        write={(client) => client.query(DiscardSetAsideDocument, variables).then(onChange)}
      >
        “{consumer.name}” will never get {what}. Nothing is erased from the store.
      </Action>
    </div>
  );
}

function SetAside({ consumer, onChange }: Props) {
  const { setAside, setAsideEvents } = consumer;
  return (
    <section class="set-aside" aria-label="Set aside">
      <header>
        <h3>Set aside{setAside > setAsideEvents.length && `: the latest ${setAsideEvents.length}`}</h3>
        {setAside > 1 && <SettleActions consumer={consumer} onChange={onChange} />}
      </header>
      <ul>
        {setAsideEvents.map(({ cursor, event, reason, setAsideAt }) => (
          <li key={cursor}>
            <time>{shortTime(setAsideAt)}</time>
            {event ? (
              <a href={href(event.runId ? 'runs' : 'tail', { run: event.runId, event: event.id })}>
                {event.type}
                {event.runId && ` in ${shortId(event.runId)}`}
              </a>
            ) : (
              <span class="erased">An event that has been erased</span>
            )}
            <span class="reason">{reason}</span>
            <SettleActions consumer={consumer} cursor={cursor} onChange={onChange} />
          </li>
        ))}
      </ul>
    </section>
  );
}

export function ConsumerCard({ consumer, onChange }: Props) {
  const { name, kind, waiting, waitingSince, missedAt, setAside } = consumer;
  const { label, tone, why } = standingOf(consumer);
  return (
    <section class="card consumer" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <span class={`badge ${tone}`}>
          <Icon name={tone} />
          {label}
        </span>
        <small>{KINDS[kind]}</small>
        <Action
          label="Delete"
          question="Delete this consumer?"
          dangerous
          write={(client) => client.query(DeleteConsumerDocument, { name }).then(onChange)}
        >
          “{name}” will lose its position, and what it has set aside. If it is still being run, it begins
          anew.
        </Action>
      </header>
      <Facts
        class="figures"
        of={{
          Waiting: whole(waiting),
          Behind: waitingSince && duration(Math.max(0, Date.now() - Date.parse(waitingSince))),
          'Set aside': whole(setAside),
        }}
      />
      {why && <p class="why">{why}</p>}
      {missedAt && (
        <p class="danger">Retention erased events before it had them. Last noticed: {shortTime(missedAt)}.</p>
      )}
      {setAside > 0 && <SetAside consumer={consumer} onChange={onChange} />}
    </section>
  );
}
