// An agent of a real framework. Its stack and its model are those of the adapters' tests.
import { expose } from '../harness/child.mjs';

const now = () => performance.timeOrigin + performance.now();
let stack;
let ask;
let toolStarted;

expose({
  /** Without `url`, the adapter is left off. */
  async setUp(name, modelUrl, url) {
    stack = await import(`../../test-frameworks/stacks/${name}.mjs`);
    if (url) stack.instrument({ url });
    ask = stack.createAgent(modelUrl, {
      async wait() {
        toolStarted = now();
        await new Promise((resolve) => setTimeout(resolve, 200));
      },
    });
  },
  askUntilStopped: () =>
    ask('Say hi', { stream: true }).then(
      () => {},
      () => {},
    ),
  async ask(text) {
    const [started, cpu] = [now(), process.cpuUsage()];
    await ask(text, { stream: true });
    const ms = now() - started;
    await stack.flush();
    const { user, system } = process.cpuUsage(cpu);
    return { ms, cpuMs: (user + system) / 1000, toolStarted };
  },
});
