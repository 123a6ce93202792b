/** A method whose exact types are the framework's business. */
// biome-ignore lint/suspicious/noExplicitAny: each caller declares the arguments that it reads
export type Method = (this: any, ...args: any[]) => any;

const ORIGINAL = Symbol.for('eventail.original');

/** Wraps a method in place. Wrapping it again replaces the first wrapper, as a hot reload needs. */
export function patch(target: object, name: string, wrap: (original: Method) => Method): void {
  const current = Reflect.get(target, name) as Method & { [ORIGINAL]?: Method };
  const original = current[ORIGINAL] ?? current;
  Reflect.set(target, name, Object.assign(wrap(original), { [ORIGINAL]: original }));
}
