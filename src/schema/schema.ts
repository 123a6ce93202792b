import type { GraphQLSchema } from 'graphql';
import type { OwnTypes } from '../events/own-types.js';
import { createBuilder } from './builder.js';
import { addChat } from './chat.js';
import { addConsumers } from './consumer.js';
import { addControl } from './control.js';
import { addErasing } from './erase.js';
import { addErrorPatterns } from './error-pattern.js';
import { addEvent } from './event.js';
import { addEventList } from './event-connection.js';
import { buildExtended, type Extend } from './extension.js';
import { addInventory } from './inventory.js';
import { addKeys } from './key.js';
import { addLabels } from './labels.js';
import { addProjects } from './projects.js';
import { addPublishing } from './publish.js';
import { createRefs } from './refs.js';
import { addRun } from './run.js';
import { addRunList } from './run-connection.js';
import { addRunStats } from './run-stats.js';
import { addScalars } from './scalars.js';
import { addScores } from './score.js';
import { addSpan } from './span.js';
import { addSpanList } from './span-connection.js';
import { addSpanContent } from './span-content.js';
import { addSpanStats } from './span-stats.js';
import { addEventSubscription } from './subscribe.js';
import { addThreads } from './thread.js';
import { addTokens } from './token.js';
import { addTurnClaim } from './turn-claim.js';

/** What a server adds to the built-in schema. */
interface Additions {
  events?: OwnTypes;
  extend?: Extend | undefined;
}

/** Builds a schema with a builder of its own, so that two servers in one process can differ. */
export function createSchema({ events = new Map(), extend }: Additions = {}): GraphQLSchema {
  const builder = createBuilder();
  const refs = createRefs(builder);
  builder.queryType({ description: 'Read events, chains, runs, spans and statistics.' });
  builder.mutationType({
    description: 'Publish, score, erase, and make keys and scoped tokens. Each needs its permission.',
  });
  builder.subscriptionType({ description: 'Follow what happens, over a websocket or server-sent events.' });

  addScalars(builder);
  addEvent(builder, refs, events);
  addEventList(builder, refs);
  addInventory(builder);
  addPublishing(builder, refs);
  addEventSubscription(builder, refs);
  addRun(builder, refs);
  addRunList(builder, refs);
  addSpan(builder, refs);
  addSpanList(builder, refs);
  addSpanContent(builder, refs);
  addSpanStats(builder, refs);
  addRunStats(builder, refs);
  addLabels(builder, refs);
  addScores(builder, refs);
  addControl(builder, refs);
  const Thread = addThreads(builder, refs);
  addChat(builder);
  addTurnClaim(builder);
  addErasing(builder, refs);
  addErrorPatterns(builder, refs);
  addTokens(builder);
  addConsumers(builder, refs);
  addKeys(builder);
  addProjects(builder);
  return extend ? buildExtended(builder, { ...refs, Thread }, extend) : builder.toSchema();
}
