import 'graphiql/setup-workers/vite';
import 'graphiql/style.css';
import './styles/page.css';
import './styles/feed.css';
import { createRoot } from 'react-dom/client';
import { Page } from './page.js';

createRoot(document.getElementById('page') as HTMLElement).render(<Page />);
