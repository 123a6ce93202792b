/**
 * Node's `process`, or undefined in a runtime that has only a stand-in, as Edge runtimes do. Their bundlers
 * refuse code that names `process.on` or imports a module of Node, so all that adapters load reaches those only through this.
 */
export function nodeProcess(): NodeJS.Process | undefined {
  const candidate: NodeJS.Process | undefined = Reflect.get(globalThis, 'process');
  return !('EdgeRuntime' in globalThis) && candidate?.versions?.node ? candidate : undefined;
}
