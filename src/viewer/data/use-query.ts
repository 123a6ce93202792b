import { useState } from 'preact/hooks';
import type { TypedDocumentString } from '../generated/graphql.js';
import { useWatch, type Variables } from './watch.js';

/** Asks once for each set of variables, and for each `revision`. The last answer stays up meanwhile. */
export function useQuery<Data, V extends Variables>(
  document: TypedDocumentString<Data, V>,
  variables: V,
  revision?: unknown,
) {
  const [data, setData] = useState<Data>();
  const [, watch] = useWatch(
    (watch) => watch.run(() => watch.query(document, variables).then(setData)),
    [document, JSON.stringify(variables), revision],
  );
  return { data, error: watch.error };
}
