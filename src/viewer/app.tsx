import type { ConnectionState } from '../client/index.js';
import logo from '../pages/logo.svg';
import { forgetToken } from '../pages/token.js';
import { ConsumersPage } from './consumers/consumers-page.js';
import { href, route } from './data/route.js';
import { session } from './data/session.js';
import { DiffPage } from './diff/diff-page.js';
import { TailPage } from './events/tail-page.js';
import { OverviewPage } from './overview/overview-page.js';
import { ProjectSwitcher } from './project-switcher.js';
import { RunsPage } from './runs/runs-page.js';
import { ThreadsPage } from './threads/threads-page.js';
import { TokenPrompt } from './token-prompt.js';
import { GraphiQLLink } from './ui/graphiql-link.js';

const PAGES = [
  { name: 'runs', label: 'Runs', Page: RunsPage },
  { name: 'threads', label: 'Threads', Page: ThreadsPage },
  { name: 'tail', label: 'Live tail', Page: TailPage },
  { name: 'overview', label: 'Overview', Page: OverviewPage },
  { name: 'consumers', label: 'Consumers', Page: ConsumersPage },
] as const;

const CONNECTION: Record<ConnectionState, string> = {
  connecting: 'Connecting',
  connected: 'Live',
  reconnecting: 'Reconnecting',
  closed: 'Not live',
};

export function App() {
  if (session.locked) return <TokenPrompt />;
  const current = PAGES.find(({ name }) => name === route.page) ?? PAGES[0];
  // A diff is reached from a run, and has no link of its own in the bar.
  const Page = route.page === 'diff' ? DiffPage : current.Page;
  return (
    <div class="app">
      <header class="top">
        <a class="brand" href={href('runs')}>
          <img src={logo} alt="" width="20" height="20" />
          <span>Eventail</span>
        </a>
        <ProjectSwitcher />
        <nav>
          {PAGES.map((page, index) => (
            <a
              key={page.name}
              href={href(page.name)}
              aria-current={page === current && 'page'}
              aria-keyshortcuts={String(index + 1)}
            >
              {page.label}
            </a>
          ))}
        </nav>
        <GraphiQLLink>GraphiQL</GraphiQLLink>
        {session.hasToken && (
          <button
            type="button"
            class="link forget"
            title={session.access?.keyName ?? undefined}
            onClick={forgetToken}
          >
            {session.access?.keyName ? 'Forget key' : 'Forget token'}
          </button>
        )}
        <output class={`connection ${session.connection}`} aria-label="Connection">
          <span>{CONNECTION[session.connection]}</span>
        </output>
      </header>
      {session.connection === 'reconnecting' && (
        <p class="outage" role="alert">
          The server is not answering. This page will catch up when it does.
        </p>
      )}
      <Page key={session.epoch} />
    </div>
  );
}
