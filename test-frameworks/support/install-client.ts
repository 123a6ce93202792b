import { join } from 'node:path';
import { installPackedClient, ROOT } from '../../test/package/support.js';

/** Lets this folder import `eventail-client`, as it is packed. */
export default async function installClient() {
  await installPackedClient(join(ROOT, 'test-frameworks'));
}
