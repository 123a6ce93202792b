import type { ComponentChildren } from 'preact';
import type { Variables } from '../data/watch.js';
import type { TypedDocumentString } from '../generated/graphql.js';
import { Icon } from './icon.js';

interface Props<V> {
  document?: TypedDocumentString<unknown, V>;
  variables?: NoInfer<V>;
  children?: ComponentChildren;
}

const withoutNulls = (_: string, value: unknown) => value ?? undefined;

/** Opens GraphiQL in a new tab, on an operation if one is given. */
export function GraphiQLLink<V extends Variables>({ document, variables, children }: Props<V>) {
  const operation = { query: String(document).trim(), variables: JSON.stringify(variables, withoutNulls, 2) };
  return (
    <a
      class="link graphiql"
      href={document ? `graphql#${new URLSearchParams(operation)}` : 'graphql'}
      // biome-ignore lint/security/noBlankTarget: it is our own page, and gets the token with its opener's session storage
      target="_blank"
      rel="opener"
    >
      {children ?? 'Open in GraphiQL'}
      <Icon name="out" />
    </a>
  );
}
