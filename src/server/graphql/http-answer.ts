import type { ServerResponse } from 'node:http';
import type { Plugin } from 'graphql-yoga';
import { pause } from '../../core/scheduler.js';
import { claimOf, writeAtPace } from '../request-budget.js';
import { chunksOf, type JsonText } from './json-text.js';

/** Stands for a long answer while Yoga frames it as the client's Accept header asks. */
const PLACEHOLDER = '"long answer"';

/** A result for Yoga whose JSON is written already. */
export function writtenResult(json: JsonText) {
  return typeof json === 'string'
    ? { data: {}, stringify: () => json }
    : { data: {}, stringify: () => PLACEHOLDER, long: json };
}

async function sendLong(response: ServerResponse, framed: Response, json: JsonText): Promise<void> {
  const [before = '', after = ''] = (await framed.text()).split(PLACEHOLDER);
  const chunks = [Buffer.from(before), ...chunksOf(json), Buffer.from(after)].reverse();
  const claim = claimOf(response.req);
  let unsent = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  response.writeHead(200, {
    'content-type': framed.headers.get('content-type') as string,
    'content-length': unsent,
  });
  for (let chunk = chunks.pop(); chunk && !response.destroyed; chunk = chunks.pop()) {
    claim.resize(Math.min(claim.bytes, unsent));
    await writeAtPace(response, chunk);
    unsent -= chunk.length;
    await pause();
  }
  response.end();
}

/** Sends long answers at their client's pace, and gives their room back as they drain. */
export function useLongAnswers(): Plugin<Record<never, never>, { res: ServerResponse }> {
  return {
    onResultProcess({ result, resultProcessor, setResultProcessor, serverContext, request }) {
      const { long } = result as { long?: JsonText };
      if (!long || !resultProcessor) return;
      setResultProcessor(
        async (stub, fetchAPI, mediaType) => {
          const framed = await resultProcessor(stub, fetchAPI, mediaType);
          await sendLong(serverContext.res, framed, long);
          // Yoga sends nothing to a response that has ended.
          return new fetchAPI.Response(null);
        },
        request.headers.get('accept')?.includes('graphql-response+json')
          ? 'application/graphql-response+json'
          : 'application/json',
      );
    },
  };
}
