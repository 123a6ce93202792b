import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Permission } from '../../core/permissions.js';
import type { Store } from '../../store/store.js';
import type { Bearer } from '../access/access.js';
import type { Account } from '../access/account.js';
import type { Logger } from '../logger.js';

/** One HTTP request that has passed the Host and Origin guard. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** Its path is the part below `basePath`. */
  url: URL;
  basePath: string;
  store: Store;
  logger: Logger;
  /** Rejects unless the caller has this permission. A route with data awaits it first. */
  authorize(needed: Permission): Promise<Account>;
  /** Tells who is calling, who may also have a scope. Only the GraphQL route uses it. */
  identify(): Promise<Bearer>;
}

/** What it throws is answered as an error: an `EventailError` with its message, any other masked. */
export type Route = (exchange: Exchange) => unknown;

/** Routes by path, then by method. A path that ends in `/*` takes everything below it. */
export type Routes = Record<string, Partial<Record<string, Route>>>;
