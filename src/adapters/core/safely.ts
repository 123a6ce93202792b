import { shared } from './shared.js';

const said = shared('reported', () => new Set<string>());
const MOST_REMEMBERED = 100;

/** Prints a problem, unless it has been printed lately. */
export function report(message: string): void {
  if (said.has(message)) return;
  if (said.size >= MOST_REMEMBERED) said.clear();
  said.add(message);
  console.error(`Eventail: ${message}`);
}

/** Runs an adapter's own work. What that throws is printed, and never reaches the agent. */
export function safely<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    report(`the adapter could not record something, and the agent goes on. ${error}`);
    return undefined;
  }
}

/** Says that a framework is not as its adapter expects. `sign` is what shows it. */
export function reportUnknownVersion(sign: string): void {
  report(
    `${sign}, so runs may be missing or incomplete. The agent goes on. See "Versions" in docs/frameworks/adapters.md.`,
  );
}
