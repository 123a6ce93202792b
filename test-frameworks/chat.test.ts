import { Chat } from '@ai-sdk/react';
import * as ai from 'ai';
import * as adapter from 'eventail-client/ai-sdk';
import * as chat from 'eventail-client/chat';
import { chatSuite } from '../test/chat/suite.js';
import { SyncedChat } from './node_modules/eventail-client/dist/esm/chat/synced-chat.js';

chatSuite({ ai, adapter, chat, Chat, SyncedChat });
