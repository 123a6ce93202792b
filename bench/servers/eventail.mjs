import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expose } from '../harness/child.mjs';

let server;

expose({
  /** @param folder Holds the built package. */
  async listen(folder, store, token) {
    const { createServer } = await import(pathToFileURL(join(folder, 'dist/index.js')));
    server = await createServer({ port: 0, store, token: token ?? undefined });
    return Number(new URL(server.url).port);
  },
  subscriptions: () => server.subscriptionCount,
});
