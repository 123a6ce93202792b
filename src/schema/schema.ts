import { builder } from './builder.js';
import './scalars.js';
import './event.js';
import './inventory.js';
import './publish.js';
import './subscribe.js';
import './run.js';
import './run-connection.js';
import './span.js';
import './span-content.js';
import './span-stats.js';
import './run-stats.js';
import './labels.js';
import './score.js';
import './thread.js';
import './erase.js';
import './error-pattern.js';
import './token.js';

builder.queryType({ description: 'Read events, chains, runs, spans and statistics.' });
builder.mutationType({
  description:
    'Publish, score, erase and make scoped tokens. These need the write token, if the server has tokens.',
});
builder.subscriptionType({ description: 'Follow what happens, over a websocket or server-sent events.' });

export const schema = builder.toSchema();
