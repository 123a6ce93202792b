import type { Document } from '../client/documents.js';
import { ClientError } from '../client/index.js';
import type { EventsEndpoint } from './events-endpoint.js';

const FIRST_SIZE = 50;
const LARGEST_SIZE = 1000;
/** The characters that an answer should have at most. */
const ANSWER_LENGTH = 4_000_000;

export interface PageInfo {
  hasNextPage: boolean;
  endCursor: string | null;
}

/** Reads a list of any length in bounded memory. Its pages are large while its items are small, and within the server's limits. */
export class Pager<Data, Variables extends { first: number; after?: string | null | undefined }> {
  #size = FIRST_SIZE;
  #largest = LARGEST_SIZE;

  constructor(
    private readonly endpoint: EventsEndpoint,
    private readonly document: Document<Data, Variables>,
    private readonly pageInfoOf: (data: Data) => PageInfo | undefined,
  ) {}

  async *pages(
    variables: Omit<Variables, 'first' | 'after'>,
    after: string | null = null,
  ): AsyncGenerator<Data> {
    let coming: Promise<Data> | undefined = this.#page(variables, after);
    while (coming) {
      const data: Data = await coming;
      const info = this.pageInfoOf(data);
      // The server works on the next page while this one is used. If that fails, the next round says so.
      coming = info?.hasNextPage ? this.#page(variables, info.endCursor) : undefined;
      coming?.catch(() => {});
      yield data;
    }
  }

  async #page(variables: object, after: string | null): Promise<Data> {
    for (;;) {
      const first = this.#size;
      try {
        const { data, length } = await this.endpoint.query(this.document, {
          ...variables,
          first,
          after,
        } as Variables);
        this.#size = Math.min(Math.ceil((first * ANSWER_LENGTH) / length), first * 2, this.#largest);
        return data;
      } catch (error) {
        if (first === 1 || !(error instanceof ClientError) || error.code !== 'LIMIT_EXCEEDED') throw error;
        this.#size = Math.ceil(first / 4);
        // The other limits depend on the items, so a later page may be larger again.
        if (error.limit === 'pageSize') this.#largest = Math.floor(first / 2);
      }
    }
  }
}
