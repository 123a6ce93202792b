import { Command } from 'commander';
import { createClient } from '../../client/index.js';
import { Semaphore } from '../../core/semaphore.js';
import { WHOLE_RUNS_AT_ONCE } from '../../mcp/tool.js';
import { type RemoteFlags, withRemoteOptions } from '../remote.js';

async function mcp({ url, token }: RemoteFlags): Promise<void> {
  // The SDK is large, and no other command needs it.
  const [{ serveStdio }, { createMcpServer }] = await Promise.all([
    import('@modelcontextprotocol/server/stdio'),
    import('../../mcp/server.js'),
  ]);
  const client = createClient({ url, token });
  const source = { execute: client.execute, wholeRuns: new Semaphore(WHOLE_RUNS_AT_ONCE) };
  serveStdio(() => createMcpServer(source));
  // A query that is under way must not keep the process after its agent has gone.
  process.stdin.once('end', () => client.close());
}

export function mcpCommand(): Command {
  return withRemoteOptions(new Command('mcp'))
    .description("Let a coding agent read a server's runs, by the Model Context Protocol over stdio")
    .action(mcp);
}
