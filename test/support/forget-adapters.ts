// Quick test files share a process, in which the adapters keep their state. Each file is to begin as a new process does:
// with no `instrument`, and no events that wait for an earlier file's server and would fail every `flush`.
import { afterAll } from 'vitest';

const stateOf = (name) => globalThis[Symbol.for(`eventail.${name}`)];

afterAll(() => {
  for (const sender of stateOf('senders') ?? []) sender.close();
  for (const name of ['recorders', 'open-runs', 'open-spans']) stateOf(name)?.clear();
  const losses = stateOf('losses');
  if (losses) losses.told = losses.count;
});
