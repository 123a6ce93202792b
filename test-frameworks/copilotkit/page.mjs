// A CopilotKit front end that knows nothing of Eventail.
import { CopilotChat, CopilotKitProvider, useFrontendTool } from '@copilotkit/react-core/v2';
import '@copilotkit/react-core/v2/styles.css';
import { createElement } from 'react';
import { createRoot } from 'react-dom/client';

// With the locked versions, CopilotKit's Markdown does not redraw a paragraph that grows, whatever the runner.
const messageView = {
  assistantMessage: { markdownRenderer: ({ content }) => createElement('p', null, content) },
};

function Chat() {
  useFrontendTool({ name: 'pay', description: 'Pays.', handler: async () => 'Paid in the browser.' });
  return createElement(CopilotChat, { threadId: 'trip', messageView });
}

createRoot(document.getElementById('root')).render(
  createElement(CopilotKitProvider, { runtimeUrl: '/api/copilotkit' }, createElement(Chat)),
);
