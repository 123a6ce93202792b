import type { Plugin } from 'graphql-yoga';
import type { Store } from '../../store/store.js';
import type { Bearer } from '../access/access.js';
import { Account } from '../access/account.js';

/** The response header that carries the offer. */
export const OFFER_HEADER = 'eventail-socket';

const HTTP_HOOKS = ['onRequest', 'onRequestParse', 'onResultProcess', 'onResponse'] as const;

/** Whether a plugin would miss an operation that came over a websocket. */
function needsHttp(plugin: Plugin): boolean {
  const { request, requestParse, resultProcess } = plugin.instrumentation ?? {};
  return HTTP_HOOKS.some((hook) => plugin[hook]) || Boolean(request ?? requestParse ?? resultProcess);
}

/**
 * An offer tells a client that publishes over HTTP that it may do so over a websocket. It names the store and the caller,
 * and the socket's handshake repeats it, so the client can see that both ways lead to the same place with the same rights.
 */
export class SocketOffers {
  #needsHttp = false;

  /** The user's plugins, between two that look at them, and at any that they add. */
  watching(plugins: readonly Plugin[]): Plugin[] {
    const before: Plugin = {};
    const after: Plugin = {
      onPluginInit: (envelop) => {
        const all = envelop.plugins as Plugin[];
        this.#needsHttp = all.slice(all.indexOf(before), all.indexOf(after)).some(needsHttp);
      },
    };
    return [before, ...plugins, after];
  }

  /**
   * There is none if a plugin would then miss what is published. Nor does a sign-in get one, since `authenticate` is
   * asked about each request, but about a socket only now and then.
   */
  for(store: Store, bearer: Bearer): string | undefined {
    if (this.#needsHttp || !(bearer instanceof Account) || bearer.kind === 'SIGN_IN') return undefined;
    return `${store.history.id}.${store.project}.${bearer.key?.id.slice(0, 8) ?? bearer.kind}`;
  }
}
