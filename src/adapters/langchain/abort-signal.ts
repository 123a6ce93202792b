// LangGraph throws a plain Error("Abort") when it is aborted, when its stream is closed and when it runs out of time.
// Only its signal tells these apart, and callbacks are not given that.

interface Store {
  extra?: Record<symbol, { signal?: AbortSignal } | undefined>;
}

const STORAGE = Symbol.for('ls:tracing_async_local_storage');
const CONFIG = Symbol.for('lc:child_config');

/** The signal of the graph or node that is running here. LangChain hides it while it calls a handler. */
export function currentSignal(): AbortSignal | undefined {
  const store: Store | undefined = Reflect.get(globalThis, STORAGE)?.getStore();
  return store?.extra?.[CONFIG]?.signal;
}
