/**
 * One value for the whole process. A bundler such as Next's gives each route its own copy of this
 * module, and `withRun` and `flush` in a route must still reach the adapter that was set up elsewhere.
 */
export function shared<Value>(name: string, create: () => Value): Value {
  const values = globalThis as unknown as Record<symbol, Value>;
  const key = Symbol.for(`eventail.${name}`);
  values[key] ??= create();
  return values[key];
}
