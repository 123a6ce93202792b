import { type Client, type ConnectionState, createClient } from '../client/index.js';
import { printable } from '../render/terminal.js';
import type { RemoteFlags } from './remote.js';

/** A client for a command that follows a server. It tells of outages on standard error. */
export function followingClient({ url, token }: RemoteFlags): Client {
  let previous: ConnectionState | undefined;
  return createClient({
    url,
    token,
    onStateChange(state, cause) {
      if (cause) console.error(`eventail: ${printable(cause.message)} Reconnecting.`);
      else if (state === 'connected' && previous === 'reconnecting') console.error('eventail: Reconnected.');
      previous = state;
    },
  });
}

/** Yields a subscription's deliveries until Ctrl-C or SIGTERM, which closes the client. */
export async function* untilInterrupted<Data>(client: Client, deliveries: AsyncIterable<Data>) {
  let interrupted = false;
  const interrupt = () => {
    interrupted = true;
    void client.close();
    // A reader that has stopped reading must not hold the command.
    setTimeout(() => process.exit(1), 1000).unref();
  };
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  for await (const data of deliveries) {
    if (interrupted) return;
    yield data;
  }
}
