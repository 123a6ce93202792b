'use client';

import { Chat, type UseChatHelpers, useChat } from '@ai-sdk/react';
import type { UIMessage } from 'ai';
import { useEffect, useMemo, useSyncExternalStore } from 'react';
import {
  type ConversationsOptions,
  type ConversationsState,
  watchConversations,
} from '../chat/conversations.js';
import { LOADING, SyncedChat, type SyncedChatOptions, type TurnInfo } from '../chat/synced-chat.js';
import type { Client } from '../client/client.js';
import type { ConnectionState } from '../client/subscriptions.js';

export type { TurnInfo };

export interface EventailChatOptions<Message extends UIMessage = UIMessage>
  extends SyncedChatOptions<Message> {
  /** The least milliseconds between two renders of streamed messages. */
  throttle?: number | undefined;
  /** Version 6's name for `throttle`. */
  experimental_throttle?: number | undefined;
}

export type EventailChatHelpers<Message extends UIMessage = UIMessage> = UseChatHelpers<Message> & {
  /** True until the stored conversation has arrived. */
  loading: boolean;
  connection: ConnectionState;
  /** The turn of each stored message, by the message's id. */
  turns: Readonly<Record<string, TurnInfo>>;
  /** Says something to the turn that is running. */
  steer(text: string): Promise<void>;
};

/** `useChat`, on a conversation that Eventail keeps: it is the same after a reload, and on each of its user's devices. */
export function useEventailChat<Message extends UIMessage = UIMessage>(
  options: EventailChatOptions<Message>,
): EventailChatHelpers<Message> {
  const { client, threadId } = options;
  // Only these two make it another chat. It reads the other options when it needs them.
  const synced = useMemo(
    () => new SyncedChat(options, (init) => new Chat<Message>(init)),
    [client, threadId],
  );
  synced.options = options;
  const { loading, connection, turns, ...own } = useSyncExternalStore(
    synced.subscribe,
    synced.getSnapshot,
    () => LOADING,
  );
  const helpers = useChat<Message>({
    chat: synced.chat,
    experimental_throttle: options.throttle ?? options.experimental_throttle,
  });
  // This only stops listening. The turn goes on.
  useEffect(() => () => void synced.chat.stop(), [synced]);

  const isSending = helpers.status === 'submitted' || helpers.status === 'streaming';
  return {
    ...helpers,
    status: isSending || own.status === 'ready' ? helpers.status : own.status,
    error: own.error ?? helpers.error,
    sendMessage: synced.sendMessage,
    regenerate: synced.regenerate,
    stop: synced.stopTurn,
    addToolApprovalResponse: synced.addToolApprovalResponse,
    clearError: synced.clearError,
    resumeStream: synced.resumeStream,
    steer: synced.steer,
    loading,
    connection,
    turns,
  };
}

/** The conversations that the client's token can see, the latest activity first, kept current. */
export function useConversations(client: Client, { limit }: ConversationsOptions = {}): ConversationsState {
  const store = useMemo(() => watchConversations(client, { limit }), [client, limit]);
  return useSyncExternalStore(store.subscribe, store.getSnapshot, store.getServerSnapshot);
}
