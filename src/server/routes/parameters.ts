import { badInput, quote } from '../../core/errors.js';

/** A URL's query parameters. A misspelt one is refused, since ignoring it would store or send the wrong thing. */
export function readParameters<Name extends string>(url: URL, names: Name[]): Partial<Record<Name, string>> {
  for (const name of url.searchParams.keys()) {
    if (!names.includes(name as Name)) {
      throw badInput(`${url.pathname} has no parameter ${quote(name)}. It takes ${names.join(', ')}.`);
    }
  }
  return Object.fromEntries(url.searchParams) as Partial<Record<Name, string>>;
}
