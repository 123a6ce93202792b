import { render } from 'preact';
import { App } from './app.js';
import { onRouteChange } from './data/route.js';
import { session } from './data/session.js';
import { listenForShortcuts } from './shortcuts.js';
import './styles/base.css';
import './styles/layout.css';
import './styles/lists.css';
import './styles/inspector.css';
import './styles/text.css';
import './styles/conversation.css';
import './styles/run.css';
import './styles/threads.css';
import './styles/search.css';
import './styles/overview.css';
import './styles/consumers.css';
import './styles/diff.css';

// Forgetting the token replaces the body, and nothing may be drawn into the new one.
const { body } = document;
const draw = () => render(<App />, body);

onRouteChange(draw);
session.onChange = draw;
// Another tab has changed a preference.
addEventListener('storage', draw);
listenForShortcuts();
draw();
