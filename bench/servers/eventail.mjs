import { createServer } from '../../dist/index.js';
import { expose } from '../harness/child.mjs';

let server;

expose({
  async listen(store) {
    server = await createServer({ port: 0, store });
    return Number(new URL(server.url).port);
  },
  subscriptions: () => server.subscriptionCount,
});
