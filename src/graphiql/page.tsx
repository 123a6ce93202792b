import { pick, type TabsState, useGraphiQL } from '@graphiql/react';
import { GraphiQL, HISTORY_PLUGIN } from 'graphiql';
import { useEffect } from 'react';
import { BUILDER_PLUGIN } from './builder/builder-plugin.js';
import { useChainLinks } from './chains/use-chain-links.js';
import { FeedView } from './feeds/feed-view.js';
import { feeds } from './feeds/feeds.js';
import { source, transport } from './requests/transport.js';
import { closedTabs } from './tabs/closed-tabs.js';
import { createStorage } from './tabs/storage.js';
import { TabStore } from './tabs/tab-store.js';
import { useTabs } from './tabs/use-tabs.js';
import { TokenDialog } from './token-dialog.js';
import { TopBar } from './top-bar.js';

const PLUGINS = [HISTORY_PLUGIN, BUILDER_PLUGIN];

/** Without this, the variables editor marks an object as no valid `JSON`. */
const SCALARS = { JSON: {} };

/** The width is the one in styles/page.css. */
const IS_PHONE = matchMedia('(width < 760px)').matches;

const tabStore = new TabStore();
const opening = tabStore.load();
const storage = createStorage(opening);
const firstTab = opening.tabs[opening.activeTabIndex];

function onTabChange(state: TabsState): void {
  source.tabId = state.tabs[state.activeTabIndex]?.id ?? '';
  feeds.keepOnly(state.tabs.map(({ id }) => id));
  closedTabs.note(state.tabs);
  tabStore.save(state);
}

/** What needs GraphiQL's own state, and so has to be its child. */
function Additions() {
  const { queryEditor, variableEditor } = useGraphiQL(pick('queryEditor', 'variableEditor'));
  useEffect(() => queryEditor?.updateOptions({ wordWrap: 'on' }), [queryEditor]);
  source.variablesText = () => variableEditor?.getValue() ?? '';
  useTabs();
  useChainLinks();
  return <TokenDialog />;
}

export function Page() {
  return (
    <GraphiQL
      transport={transport}
      plugins={PLUGINS}
      storage={storage}
      initialQuery={firstTab?.query ?? ''}
      initialVariables={firstTab?.variables ?? ''}
      onTabChange={onTabChange}
      shouldPersistHeaders={false}
      defaultEditorToolsVisibility={!IS_PHONE}
      customScalarSchemas={SCALARS}
      inputValueDeprecation
      schemaDescription
      brand={<TopBar tabStore={tabStore} />}
    >
      <Additions />
      <GraphiQL.Footer>
        <FeedView />
      </GraphiQL.Footer>
    </GraphiQL>
  );
}
