import type { IncomingMessage } from 'node:http';
import { badInput, quote } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { parseJson } from '../../core/parse-json.js';
import { parseJsonInSlices } from '../../core/sliced-json.js';
import { readBody } from '../request-body.js';
import type { OperationRequest } from './operations.js';

/** The parameters of a request. Only `query` may be missing. */
type Parameters = Omit<OperationRequest, 'query'> & { query?: string | null };

const KINDS = new Map([
  ['query', 'a string'],
  ['operationName', 'a string'],
  ['variables', 'an object'],
  ['extensions', 'an object'],
]);

function inUrl({ searchParams }: URL, limits: Limits): Record<string, unknown> {
  const given: Record<string, unknown> = {};
  for (const [name, kind] of KINDS) {
    const text = searchParams.get(name);
    if (text) given[name] = kind === 'a string' ? text : parseJson(text, limits);
  }
  return given;
}

/** Reads a GraphQL request from the URL of a GET, or from the JSON body of a POST. Large integers stay exact. */
export async function readRequest(request: IncomingMessage, url: URL, limits: Limits): Promise<Parameters> {
  const given =
    request.method === 'GET'
      ? inUrl(url, limits)
      : await parseJsonInSlices(await readBody(request, limits), limits);
  if (!isObject(given)) throw badInput('The body must be one JSON object with a "query".');
  for (const name in given) {
    const [value, kind] = [given[name], KINDS.get(name)];
    if (value == null) continue;
    if (!kind) throw badInput(`Unexpected parameter ${quote(name)} in the request body.`);
    if (kind === 'a string' ? typeof value !== 'string' : !isObject(value))
      throw badInput(`"${name}" must be ${kind}.`);
  }
  return given;
}
