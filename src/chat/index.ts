export type { ChatApproval, ChatSteering, TurnStatus } from '../client/turns/chat-log.js';
export {
  type Conversation,
  type ConversationsOptions,
  type ConversationsState,
  watchConversations,
} from './conversations.js';
export { loadMessages } from './messages.js';
export { EventailChatTransport, type TransportOptions } from './transport.js';
