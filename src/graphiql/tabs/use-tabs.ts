import { pick, type TabsState, useGraphiQL, useGraphiQLActions } from '@graphiql/react';
import { useCallback, useEffect } from 'react';
import { closedTabs } from './closed-tabs.js';

type Tab = TabsState['tabs'][number];

/** The tabs, for callbacks that should not be made anew at each keystroke. */
let tabs: Tab[] = [];

/** Shows an operation in the first tab that `isFit`, or else in a new one. */
export function useOpenTab() {
  const { queryEditor, variableEditor } = useGraphiQL(pick('queryEditor', 'variableEditor'));
  const { addTab, changeTab, updateActiveTabValues } = useGraphiQLActions();
  return useCallback(
    (query: string, variables: string, isFit: (tab: Tab) => boolean) => {
      const index = tabs.findIndex(isFit);
      if (index < 0) addTab();
      else changeTab(index);
      queryEditor?.setValue(query);
      variableEditor?.setValue(variables);
      updateActiveTabValues({ query, variables });
    },
    [queryEditor, variableEditor, addTab, changeTab, updateActiveTabValues],
  );
}

/** GraphiQL takes up an edit only after a pause in the typing. The function that this gives does so at once. */
function useTakeEdits() {
  const { queryEditor, variableEditor } = useGraphiQL(pick('queryEditor', 'variableEditor'));
  const { updateActiveTabValues } = useGraphiQLActions();
  return useCallback(() => {
    if (queryEditor && variableEditor)
      updateActiveTabValues({ query: queryEditor.getValue(), variables: variableEditor.getValue() });
  }, [queryEditor, variableEditor, updateActiveTabValues]);
}

/** Puts back the tab that was closed last. */
export function useReopenTab() {
  const { moveTab, changeTab } = useGraphiQLActions();
  const takeEdits = useTakeEdits();
  return () => {
    takeEdits();
    const state = closedTabs.takeLast();
    if (!state) return;
    moveTab(state.tabs);
    changeTab(state.activeTabIndex);
  };
}

/** Opens links, and closes the ways in which GraphiQL would lose what was typed. */
export function useTabs(): void {
  const { queryEditor, variableEditor } = useGraphiQL(pick('queryEditor', 'variableEditor'));
  const { addTab } = useGraphiQLActions();
  const openTab = useOpenTab();
  const takeEdits = useTakeEdits();
  tabs = useGraphiQL((state) => state.tabs);

  useEffect(() => {
    if (!queryEditor || !variableEditor) return;
    const listening = new AbortController();
    const { signal } = listening;

    // The address is cleared once its operation has a tab, so a reload shows that tab as it was left.
    const followLink = () => {
      const link = new URLSearchParams(location.hash.slice(1) || location.search);
      const [query, variables] = [link.get('query'), link.get('variables') ?? ''];
      if (!query) return;
      openTab(query, variables, (tab) => tab.query === query && (tab.variables ?? '') === variables);
      history.replaceState(null, '', location.pathname);
    };
    followLink();
    addEventListener('hashchange', followLink, { signal });

    addEventListener('pagehide', takeEdits, { signal });
    const beforeClose = ({ target }: Event) =>
      (target as Element).closest('.graphiql-tab-close') && takeEdits();
    addEventListener('click', beforeClose, { signal, capture: true });

    // An entry of the history replaces the editors' text, so it gets a tab of its own.
    const makeRoom = ({ target }: Event) => {
      const isEntry = (target as Element).closest('.graphiql-history-item-label');
      if (isEntry && queryEditor.getValue().trim()) addTab();
    };
    addEventListener('click', makeRoom, { signal, capture: true });
    return () => listening.abort();
  }, [queryEditor, variableEditor, openTab, addTab, takeEdits]);

  // With many tabs, the active one may lie outside the strip.
  const activeTabIndex = useGraphiQL((state) => state.activeTabIndex);
  useEffect(() => {
    const button = document.getElementById(`graphiql-session-tab-${activeTabIndex}`);
    button?.parentElement?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [activeTabIndex]);
}
