import type { Client } from '../client/client.js';
import {
  ConversationsDocument,
  type ConversationsQuery,
  TurnChangesDocument,
} from '../client/generated/graphql.js';
import { requireCount } from '../client/views/arguments.js';
import { createStore, type LiveState, type LiveStore, type Model } from '../client/views/live-store.js';
import type { Session } from '../client/views/session.js';

/** Many turns may begin at once in a wide scope, and one reading shows them all. */
const REST_MS = 250;

/** A thread. Its `title` is the beginning of its first request. */
export type Conversation = Readonly<ConversationsQuery['threads']['nodes'][number]>;

interface Content {
  /** Latest activity first. */
  readonly conversations: readonly Conversation[];
  /** Whether there are more than `limit`. */
  readonly hasMore: boolean;
}

export type ConversationsState = Content & LiveState;

export interface ConversationsOptions {
  /** How many of the latest to list, up to 1,000. Default: 50. */
  limit?: number | undefined;
}

class ConversationsModel implements Model<Content> {
  #threads: ConversationsQuery['threads'] | undefined;
  #isDue = true;
  #isReading = false;

  constructor(
    private readonly session: Session,
    private readonly limit: number,
  ) {
    this.#readSoon();
  }

  /** Any run may be the one that a title is from. */
  holds(): boolean {
    return true;
  }

  update(): ReturnType<Model<Content>['update']> {
    if (!this.#threads) return undefined;
    const { nodes, pageInfo } = this.#threads;
    return {
      status: nodes.length > 0 ? 'ready' : 'absent',
      conversations: nodes,
      hasMore: pageInfo.hasNextPage,
    };
  }

  #readSoon(): void {
    this.#isDue = true;
    if (this.#isReading) return;
    this.#isReading = true;
    const { session } = this;
    session.run(async () => {
      while (this.#isDue) {
        this.#isDue = false;
        const { threads, headCursor } = await session.query(ConversationsDocument, { first: this.limit });
        if (!this.#threads)
          session.subscribe(TurnChangesDocument, { after: headCursor }, () => this.#readSoon());
        this.#threads = threads;
        session.changed();
        await session.rest(REST_MS);
      }
      this.#isReading = false;
    });
  }
}

/** The threads that the client's token can see, kept current. With a scoped token, those are its user's conversations. */
export function watchConversations(
  client: Client,
  { limit = 50 }: ConversationsOptions = {},
): LiveStore<ConversationsState> {
  requireCount(limit, 'limit', 1, 1000);
  const empty: Content = { conversations: [], hasMore: false };
  return createStore(client, empty, (session) => new ConversationsModel(session, limit));
}
