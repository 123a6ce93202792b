import type { ChatEvent } from '../../events/chat.js';
import { retryDelay } from '../backoff.js';
import type { Client } from '../client.js';
import { type ClientError, closedError, isLostPlace } from '../errors.js';
import {
  ChatDocument,
  ChatEventsDocument,
  type ChatQuery,
  type ChatQueryVariables,
  ErasuresAfterDocument,
} from '../generated/graphql.js';
import type { ConnectionState } from '../subscriptions.js';
import { requireId } from '../views/arguments.js';
import { Session } from '../views/session.js';
import { ChatLog, type ChatOptions } from './chat-log.js';

export interface ChatObserver {
  /** Called once the chat has loaded, and then after each change. The log is a new one if it had to be loaded again. */
  changed(log: ChatLog): void;
  /** Following has ended, for a reason that no retry can mend. */
  failed(error: ClientError): void;
  connection?(state: ConnectionState): void;
}

/** `began` is the head before the first page was read, and `cursor` the head after the last. */
async function readPages(
  query: (variables: ChatQueryVariables) => Promise<ChatQuery>,
  threadId: string,
  options: ChatOptions,
): Promise<{ log: ChatLog; began: string; cursor: string }> {
  const log = new ChatLog(options);
  let page = await query({ threadId });
  const began = page.headCursor;
  for (;;) {
    const { events, cursor, hasMore } = page.chat;
    for (const event of events) log.add(event as ChatEvent);
    if (!hasMore) return { log, began, cursor };
    page = await query({ threadId, after: cursor });
  }
}

/** A thread's chat as it is now. */
export async function loadChat(client: Client, threadId: string, options: ChatOptions): Promise<ChatLog> {
  requireId(threadId, 'thread');
  return (await readPages((variables) => client.query(ChatDocument, variables), threadId, options)).log;
}

/**
 * Loads a thread's chat, and keeps it current until the returned function is called. Its subscriptions go on from their
 * cursors, so an outage or a new token costs no second load. The thread need not exist yet.
 */
export function followChat(
  client: Client,
  threadId: string,
  options: ChatOptions,
  observer: ChatObserver,
): () => void {
  requireId(threadId, 'thread');
  let session: Session;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;

  function fail(error: ClientError): void {
    session.end();
    if (isLostPlace(error)) timer = setTimeout(begin, retryDelay(failures++));
    else observer.failed(error);
  }

  async function follow(own: Session): Promise<void> {
    const query = (variables: ChatQueryVariables) => own.query(ChatDocument, variables);
    const { log, began, cursor } = await readPages(query, threadId, options);
    own.subscribe(ErasuresAfterDocument, { after: began }, ({ runErased }) => {
      if (log.erase(runErased)) observer.changed(log);
    });
    const unsubscribe = client.subscribe(
      ChatEventsDocument,
      { threadId, after: cursor },
      {
        next({ events }) {
          failures = 0;
          log.add(events as ChatEvent);
          observer.changed(log);
        },
        connected: () => observer.connection?.('connected'),
        disconnected: (cause) => cause && observer.connection?.('reconnecting'),
        error: fail,
        complete: () => fail(closedError()),
      },
    );
    own.onEnd(unsubscribe);
    observer.changed(log);
  }

  function begin(): void {
    const onWaiting = (_: object, waiting: boolean) => waiting && observer.connection?.('reconnecting');
    const own = new Session(client, () => {}, fail, { delay: retryDelay, onWaiting });
    session = own;
    own.run(() => follow(own));
  }

  begin();
  return () => {
    clearTimeout(timer);
    session.end();
  };
}
