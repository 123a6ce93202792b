import { expose } from '../harness/child.mjs';
import { embed } from './embedded.mjs';

let embedded;

expose({
  async listen(folder, store, token) {
    embedded = await embed(folder, { store, token: token ?? undefined });
    return embedded.port;
  },
  subscriptions: () => embedded.server.subscriptionCount,
  seal: () => embedded.seal(),
});
