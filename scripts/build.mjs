// Builds dist/ from nothing, so that no file of an earlier build is packed.
import { execSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';

rmSync('dist', { recursive: true, force: true });
try {
  for (const command of ['tsc -p .', 'vite build src/viewer']) execSync(command, { stdio: 'inherit' });
} catch (error) {
  process.exit(error.status ?? 1);
}
// npm does this for an installed package, but not for a linked checkout that is built again.
chmodSync('dist/cli/main.js', 0o755);
