import { pick, StopIcon, useGraphiQL, useGraphiQLActions } from '@graphiql/react';
import { createPortal } from 'react-dom';
import logo from '../pages/logo.svg';
import { PROJECT_IN_PATH } from '../pages/project.js';
import type { Feed } from './feeds/feed.js';
import { feeds } from './feeds/feeds.js';
import { tokenRequest } from './requests/token-request.js';
import { closedTabs } from './tabs/closed-tabs.js';
import type { TabStore } from './tabs/tab-store.js';
import { useReopenTab } from './tabs/use-tabs.js';
import { useWatched } from './watched.js';

/** GraphiQL takes a subscription for finished once it has a feed, so this stands in for its play button. */
function StopButton({ feed }: { feed: Feed }) {
  const place = document.querySelector('.graphiql-execute-button');
  const button = (
    <button
      type="button"
      className="graphiql-execute-button-segment graphiql-execute-button-primary stop"
      aria-label="Stop subscription"
      title="Stop subscription"
      onClick={() => feed.stop()}
    >
      <StopIcon className="graphiql-execute-button-icon" aria-hidden="true" />
    </button>
  );
  return place && createPortal(button, place);
}

/** The way back to the viewer, the token, the last closed tab, and the state of subscriptions in the tabs that are out of sight. */
export function TopBar({ tabStore }: { tabStore: TabStore }) {
  const { tabs, activeTabIndex } = useGraphiQL(pick('tabs', 'activeTabIndex'));
  const { changeTab } = useGraphiQLActions();
  useWatched(feeds);
  useWatched(tabStore);
  useWatched(closedTabs);
  const reopenTab = useReopenTab();
  return (
    <>
      <a className="brand" href="./" title="Open the viewer">
        <img src={logo} alt="" width="20" height="20" />
        <span>Eventail{PROJECT_IN_PATH && ` · ${PROJECT_IN_PATH}`}</span>
      </a>
      <button type="button" className="chip" onClick={() => tokenRequest.set('change')}>
        Token
      </button>
      {closedTabs.last && (
        <button type="button" className="chip reopen" onClick={reopenTab}>
          Reopen {closedTabs.last.title}
        </button>
      )}
      {tabs.map(({ id, title }, index) => {
        const feed = feeds.of(id);
        if (!feed || feed.state === 'Stopped') return null;
        if (index === activeTabIndex) return feed.isRunning && <StopButton key={id} feed={feed} />;
        return (
          <button
            key={id}
            type="button"
            className={`chip state ${feed.state}`}
            onClick={() => changeTab(index)}
          >
            {title}: {feed.state === 'Live' ? `${feed.received.toLocaleString('en')} received` : feed.state}
          </button>
        );
      })}
      {tabStore.isFull && (
        <span className="chip state Failed" role="alert">
          Tabs are not being saved: the browser's storage is full. Close a large one.
        </span>
      )}
    </>
  );
}
