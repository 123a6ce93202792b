import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Permission } from '../../core/permissions.js';
import type { Store } from '../../store/store.js';
import type { Bearer } from '../access/access.js';
import type { Account } from '../access/account.js';
import { tokenInUrl } from '../access/credentials.js';
import type { Logger } from '../logger.js';
import type { Project } from '../project.js';
import type { ProjectSlot } from '../project-slot.js';
import type { Projects } from '../projects.js';

/** Where a request has been routed to. */
interface Address {
  url: URL;
  basePath: string;
  slot: ProjectSlot;
  isNamed: boolean;
}

/** One HTTP request that has passed the Host and Origin guard. */
export class Exchange {
  /** Its path is the part below `basePath`. */
  readonly url: URL;
  /** The server's, followed by `/p/NAME` if the request's path names a project. */
  readonly basePath: string;
  /** The project that it goes to, which may be down. */
  readonly slot: ProjectSlot;
  /** Whether its path names that project, or its key has led it away from the default one. */
  readonly isNamed: boolean;
  readonly logger: Logger;

  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    address: Address,
    readonly projects: Projects,
  ) {
    ({ url: this.url, basePath: this.basePath, slot: this.slot, isNamed: this.isNamed } = address);
    this.logger = this.slot.logger;
  }

  /** It throws if the project's store has yet to open. */
  get project(): Project {
    return this.slot.open();
  }

  get store(): Store {
    return this.project.store;
  }

  /** Rejects unless the caller has this permission. A route with data awaits it first. */
  readonly authorize = async (needed: Permission): Promise<Account> =>
    this.project.access.authorize(this.request, this.response, needed);

  /** Tells who is calling, who may also have a scope. Only routes that answer through GraphQL use it. */
  readonly identify = async (): Promise<Bearer> =>
    this.project.access.identify(this.request, this.response, { inUrl: tokenInUrl(this.request, this.url) });
}

/** What it throws is answered as an error: an `EventailError` with its message, any other masked. */
export type Route = (exchange: Exchange) => unknown;

/** Routes by path, then by method. A path that ends in `/*` takes everything below it. */
export type Routes = Record<string, Partial<Record<string, Route>>>;
