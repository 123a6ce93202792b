import { ClientError, type ClientErrorCode } from './errors.js';
import { PublishBatchDocument, type PublishBatchMutation } from './generated/graphql.js';

const REQUEST_START = `{"query":${JSON.stringify(PublishBatchDocument)},"variables":{"events":[`;

/** The request that publishes events that are JSON already. */
export function batchRequest(batch: string[]): string {
  return `${REQUEST_START}${batch.join()}]}}`;
}

/** The error, if any, of each event of a batch. */
export function errorsOf({ publishBatch }: PublishBatchMutation): (ClientError | null)[] {
  return publishBatch.results.map(({ code, reason }) =>
    code ? new ClientError(code as ClientErrorCode, reason ?? code) : null,
  );
}
