import { pick, Range, useGraphiQL, useGraphiQLActions } from '@graphiql/react';
import { useCallback, useEffect } from 'react';
import { useOpenTab } from '../tabs/use-tabs.js';
import { findEventIds } from './event-ids.js';

const CHAIN = `# The events that led to this one, root first, and
# those that it caused. Click an id to go on.
query EventChain($id: ID!) {
  event(id: $id) {
    chain {
      complete
      events {
        id
        type
        agentName
        timestamp
        details
      }
    }
    children {
      totalCount
      nodes {
        id
        type
      }
    }
  }
}
`;

/** Shows an event's chain. One tab serves all chains, until its operation is edited. */
export function useOpenChain(): (id: string) => void {
  const openTab = useOpenTab();
  const { run, stop } = useGraphiQLActions();
  return useCallback(
    (id) => {
      openTab(CHAIN, JSON.stringify({ id }, null, 2), (tab) => tab.query === CHAIN);
      stop();
      run();
    },
    [openTab, run, stop],
  );
}

/** Underlines the ids of events in the result pane, and opens the chain of one that is clicked. */
export function useChainLinks(): void {
  const { responseEditor, schema, documentAST } = useGraphiQL(
    pick('responseEditor', 'schema', 'documentAST'),
  );
  const data = useGraphiQL(
    ({ lastResponse }) => (lastResponse?.body as { data?: unknown } | undefined)?.data,
  );
  const response = useGraphiQL(({ tabs, activeTabIndex }) => tabs[activeTabIndex]?.response);
  const openChain = useOpenChain();

  useEffect(() => {
    const model = responseEditor?.getModel();
    if (!responseEditor || !model || !response) return;
    const links = findEventIds(model.getValue(), data, documentAST, schema).map(({ id, start, end }) => ({
      id,
      range: Range.fromPositions(model.getPositionAt(start), model.getPositionAt(end)),
      options: { inlineClassName: 'event-id', hoverMessage: { value: 'Click to open its chain' } },
    }));
    const underlines = responseEditor.createDecorationsCollection(links);
    const clicks = responseEditor.onMouseUp(({ target: { position, element }, event }) => {
      const isClick = event.leftButton && responseEditor.getSelection()?.isEmpty();
      if (!isClick || !position || !element?.classList.contains('event-id')) return;
      const link = links.find(({ range }) => range.containsPosition(position));
      if (link) openChain(link.id);
    });
    return () => {
      underlines.clear();
      clicks.dispose();
    };
  }, [responseEditor, response, data, documentAST, schema, openChain]);
}
