import { parseJSONC } from '@graphiql/react';

/** A string, a comment or a number. The first two are matched only so that digits inside them are passed over. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\/\/.*|\/\*[\s\S]*?\*\/|-?\d[\d.eE+-]*/g;

/** Reads the variables editor's text. An integer beyond 2^53 becomes a string of its digits, as on the server. */
export function readVariables(text: string): Record<string, unknown> | undefined {
  const isUnsafe = (token: string) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return parseJSONC(text.replace(TOKEN, (token) => (isUnsafe(token) ? `"${token}"` : token)));
}
