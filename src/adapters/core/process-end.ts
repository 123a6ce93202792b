// When the process ends, what is still open is ended with the cause, and what is unsent is sent.
// Nothing here handles an error or a signal, so the process ends as it would have.

import { nodeProcess } from '../../core/node-process.js';
import type { DeclaredRun } from './declared-run.js';
import { openRuns } from './declared-run.js';
import type { Details } from './outcome.js';
import { errorOwners, failureOf } from './outcome.js';
import { patch } from './patch.js';
import type { Run } from './run.js';
import { safely } from './safely.js';
import { senders } from './sender.js';
import { shared } from './shared.js';
import { currentScope, openSpans } from './span.js';

/** An application's own handler may log and clean up for this long before it exits. */
const CRASH_MS = 30_000;
/** The longest that the end of the process is held up, for all servers together. */
const LAST_SEND_MS = 2000;

/** The latest error that nothing caught, and the run in which it was thrown. */
let crash: { error: unknown; at: number; owner: object | undefined } | undefined;

function noteCrash(error: unknown): void {
  const { declared, span } = currentScope();
  crash = { error, at: performance.now(), owner: errorOwners.get(Object(error)) ?? declared ?? span?.run };
}

/** The signal that the process was last sent, whoever handles it. */
let received: NodeJS.Signals | undefined;

/** How a run's open work ends when the process exits with this code. */
function causeOfExit(code: number, run?: DeclaredRun | Run): Details {
  const reason = received ? `The process ended after ${received}.` : 'The process ended.';
  const cancelled = { outcome: 'cancelled', reason };
  if (run && run === crash?.owner) return failureOf(crash.error);
  if (code === 0) return cancelled;
  if (!crash || performance.now() - crash.at > CRASH_MS)
    // By custom, a process that handles a signal exits with 128 and the signal's number.
    return code > 128 ? cancelled : { success: false, error: `The process exited with code ${code}.` };
  // One user's error may quote that user, so it stays out of another's run.
  if (crash.owner && run)
    return { success: false, error: 'The process crashed with an error of another run.' };
  return failureOf(crash.error);
}

function endOpenWork(causeFor: (run: DeclaredRun | Run) => Details): void {
  // A run ends after its spans, but whether it was cut short shows only before they end.
  const runs = [...openRuns].map((run) => ({
    run,
    cause: run.isBusy || run === crash?.owner ? causeFor(run) : undefined,
  }));
  for (const span of openSpans) safely(() => span.end(causeFor(span.run.declared ?? span.run)));
  for (const { run, cause } of runs) safely(() => run.end(cause));
}

/** Nothing is left that could bring open work to its end. */
function beforeExit(code: number): void {
  endOpenWork((run) => causeOfExit(code, run));
  for (const sender of senders) void sender.beforeExit();
}

function onExit(code: number): void {
  endOpenWork((run) => causeOfExit(code, run));
  const deadline = performance.now() + LAST_SEND_MS;
  for (const sender of senders)
    safely(() => sender.sendBlocking(deadline - performance.now(), causeOfExit(code)));
}

/**
 * It runs first, and once, so any other listener finds only the listeners that it would have found anyway. If there is
 * one, the application decides what happens. Otherwise the signal is raised again, and has its default effect.
 */
function onSignal(node: NodeJS.Process, signal: NodeJS.Signals): void {
  received = signal;
  if (node.listenerCount(signal) > 0) return;
  onExit(0);
  node.kill(node.pid, signal);
}

function listenTo(node: NodeJS.Process): true {
  node.on('beforeExit', beforeExit).on('exit', onExit).on('uncaughtExceptionMonitor', noteCrash);
  // The monitor misses a rejection that has a listener, and a listener of ours would keep it from ending the process.
  patch("Node's process", node, 'emit', (original) => {
    return function (name, ...args) {
      if (name === 'unhandledRejection') noteCrash(args[0]);
      return original.call(this, name, ...args);
    };
  });
  // The first process of a container ignores the signals that it has no listener for.
  for (const signal of node.pid === 1 ? [] : (['SIGINT', 'SIGTERM'] as const))
    node.prependOnceListener(signal, () => onSignal(node, signal));
  return true;
}

export function watchProcessEnd(): void {
  const node = nodeProcess();
  if (node) safely(() => shared('process-end', () => listenTo(node)));
}
