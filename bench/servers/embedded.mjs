import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/**
 * Starts a server in this process, and reaches in for its store.
 * @param folder Holds the built package.
 */
export async function embed(folder, options) {
  const load = (file) => import(pathToFileURL(join(folder, 'dist', file)));
  const [{ createServer }, { Store }] = [await load('index.js'), await load('store/store.js')];
  const { open } = Store;
  let store;
  Store.open = async (given) => {
    store = await open(given);
    return store;
  };
  const started = performance.now();
  const server = await createServer({ port: 0, ...options });
  return {
    server,
    store,
    port: Number(new URL(server.url).port),
    readyMs: performance.now() - started,
    /** Does now what the server would soon do in the background. Release 0.1.0 neither evicts nor seals. */
    async seal() {
      // Earlier builds, which are measured beside this one, have another name for it.
      await (store.evictor?.evict() ?? store.shelver?.shelve());
      await store.seal?.();
    },
  };
}
