import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const pathTo = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Checks that the frameworks can run on that Node, and lets this folder import `eventail` as an installed package. */
export function setUpFor(node) {
  const version = execFileSync(node, ['--version'], { encoding: 'utf8' }).trim();
  if (Number.parseInt(version.slice(1), 10) < 22)
    throw new Error(`AI SDK 7 and Mastra need Node 22 or later, and ${node} is ${version}.`);
  if (!existsSync(pathTo('../node_modules/ai')))
    throw new Error('The frameworks are not installed. Run `npm ci --prefix test-frameworks`.');
  const link = pathTo('../node_modules/eventail');
  if (!existsSync(link)) symlinkSync(pathTo('../..'), link, 'junction');
}

export default () => setUpFor(process.execPath);
