import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// Not the system's temporary folder, which is often in memory, where a sync costs nothing.
const root = mkdtempSync(fileURLToPath(new URL('../.stores-', import.meta.url)));
process.once('exit', () => rmSync(root, { recursive: true, maxRetries: 5 }));

/** A path for a new store, in a folder of its own that is gone when the run ends. */
export const newStorePath = () => join(mkdtempSync(join(root, 'store-')), 'eventail.db');
