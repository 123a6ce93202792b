import { pick, Range, useGraphiQL, useGraphiQLActions } from '@graphiql/react';
import { useCallback, useEffect } from 'react';
import { useOpenTab } from '../tabs/use-tabs.js';
import { findEventIds } from './event-ids.js';

const CHAIN = `# The events that led to this one, root first, and
# those that it caused. Click an id to go on. If the
# producer links no events, see the spans around it.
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
    span {
      name
      parent {
        name
        parent {
          name
        }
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
    // The chain opens on release, so that an id can still be selected by dragging.
    let pressed: (typeof links)[number] | undefined;
    const press = responseEditor.onMouseDown(({ target: { position, element }, event }) => {
      const isOnLink = event.leftButton && element?.classList.contains('event-id');
      pressed = links.find(({ range }) => isOnLink && position && range.containsPosition(position));
    });
    const release = responseEditor.onMouseUp(() => {
      if (pressed && responseEditor.getSelection()?.isEmpty()) openChain(pressed.id);
      pressed = undefined;
    });
    return () => {
      underlines.clear();
      press.dispose();
      release.dispose();
    };
  }, [responseEditor, response, data, documentAST, schema, openChain]);
}
