/** A burst is sent once it has this many sockets, so that the first of them does not wait for thousands. */
const BURST_SOCKETS = 128;

export interface Corked {
  uncork(): void;
}

let burst: Corked[] = [];

function sendBurst(): void {
  const sockets = burst;
  burst = [];
  for (const socket of sockets) socket.uncork();
}

/**
 * Uncorks a socket when the work of this tick is done. What it has been given until then takes one system call, and
 * the calls for many sockets follow each other, which costs much less than making each between other work.
 */
export function joinBurst(socket: Corked): void {
  if (burst.length === 0) process.nextTick(sendBurst);
  else if (burst.length >= BURST_SOCKETS) sendBurst();
  burst.push(socket);
}
