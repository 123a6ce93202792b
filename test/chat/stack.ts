import { Chat } from '@ai-sdk/react';
import * as ai from 'ai';
import * as adapter from '../../src/adapters/ai-sdk/index.js';
import * as chat from '../../src/chat/index.js';
import { SyncedChat } from '../../src/chat/synced-chat.js';

/** Version 6. test-frameworks has version 7. */
export const stack = { ai, adapter, chat, Chat, SyncedChat };
