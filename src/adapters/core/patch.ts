import { reportUnknownVersion } from './safely.js';

/** A method whose exact types are the framework's business. */
// biome-ignore lint/suspicious/noExplicitAny: each caller declares the arguments that it reads
export type Method = (this: any, ...args: any[]) => any;

const ORIGINAL = Symbol.for('eventail.original');

/**
 * Wraps a method in place, or says that it cannot. Wrapping it again replaces the first wrapper, as a hot
 * reload needs. `owner` names the target for the user.
 */
export function patch(
  owner: string,
  target: unknown,
  name: string,
  wrap: (original: Method) => Method,
): void {
  const current: (Method & { [ORIGINAL]?: Method }) | undefined = Object(target)[name];
  const original = current?.[ORIGINAL] ?? current;
  const isWrapped =
    typeof original === 'function' &&
    Reflect.set(Object(target), name, Object.assign(wrap(original), { [ORIGINAL]: original }));
  if (!isWrapped) reportUnknownVersion(`${owner} has no method "${name}" that can be wrapped`);
}
