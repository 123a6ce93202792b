import type { IncomingMessage } from 'node:http';
import type { GraphQLParams } from 'graphql-yoga';
import { badInput } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import type { Limits } from '../../core/limits.js';
import { parseJson } from '../../core/parse-json.js';
import { parseJsonInSlices } from '../../core/sliced-json.js';
import { readBody } from '../request-body.js';

function inUrl({ searchParams }: URL, limits: Limits): Record<string, unknown> {
  const text = (name: string) => searchParams.get(name) || undefined;
  const json = (name: string) => parseJson(text(name) ?? 'null', limits) ?? undefined;
  return {
    query: text('query'),
    operationName: text('operationName'),
    variables: json('variables'),
    extensions: json('extensions'),
  };
}

/**
 * Reads a GraphQL request from the URL of a GET, or from the JSON body of a POST. Large integers stay exact.
 * Yoga checks the parameters after the plugins have seen them, except for `operationName`.
 */
export async function readParams(request: IncomingMessage, url: URL, limits: Limits): Promise<GraphQLParams> {
  const given =
    request.method === 'GET'
      ? inUrl(url, limits)
      : await parseJsonInSlices(await readBody(request, limits), limits);
  if (!isObject(given)) throw badInput('The body must be one JSON object with a "query".');
  if (typeof (given.operationName ?? '') !== 'string') throw badInput('"operationName" must be a string.');
  return given;
}
