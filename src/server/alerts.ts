import { MISSED } from '../alerts/consumer-status.js';
import type { Definition } from '../alerts/consumers.js';
import { handlerReceiver } from '../alerts/handler.js';
import { Rule } from '../alerts/rule.js';
import { type Receiver, runConsumer } from '../alerts/server-consumer.js';
import { Webhook } from '../alerts/webhook.js';
import { EventailError } from '../core/errors.js';
import { DEFAULT_PROJECT } from '../core/project-name.js';
import type { Store } from '../store/store.js';
import { type Logger, withoutMessage } from './logger.js';
import type { ProjectSettings } from './options.js';

/** What keeps failing is logged again only after this long. */
const QUIET_MS = 60_000;

/** Logs the trouble of one rule or consumer, without repeating itself. */
function reporter(logger: Logger): (message: string, error?: unknown) => void {
  const loggedAt = new Map<string, number>();
  return (message, error) => {
    if (performance.now() - (loggedAt.get(message) ?? -QUIET_MS) < QUIET_MS) return;
    loggedAt.set(message, performance.now());
    const known = error instanceof EventailError && { code: error.code, limit: error.limit };
    logger.warn(error ? { error: known || withoutMessage(error) } : {}, message);
  };
}

type Report = ReturnType<typeof reporter>;

function withLogging(receiver: Receiver, report: Report): Receiver {
  return {
    async receive(...delivery) {
      const failure = await receiver.receive(...delivery);
      if (failure) report(failure.reason);
      return failure;
    },
    tellMissed(...notice) {
      report(MISSED);
      return receiver.tellMissed(...notice);
    },
  };
}

export interface Alerts {
  /** The rules that stop runs. */
  cancelling: Rule[];
  stop(): Promise<void>;
}

/** Starts a project's consumers, webhooks and rules. */
export async function startAlerts(store: Store, project: ProjectSettings, logger: Logger): Promise<Alerts> {
  const { rules, consumers, webhooks } = project;
  const path = project.name === DEFAULT_PROJECT ? '' : `/p/${project.name}`;
  // It is read each time, since a server that picks its own port learns its URL only later.
  const viewer = () => project.publicUrl && project.publicUrl + path;
  const stops: (() => Promise<void>)[] = [];
  async function start(definition: Definition, receiver: Receiver, report: Report): Promise<void> {
    const onError = (error: unknown) => report('A consumer failed, and will try again', error);
    stops.push(await runConsumer(store, definition, withLogging(receiver, report), onError));
  }

  for (const [name, { filter, from, ...settings }] of Object.entries(consumers)) {
    const report = reporter(logger.child({ consumer: name }));
    const receiver = handlerReceiver(settings, (error) => report("A consumer's handler failed", error));
    await start({ name, kind: 'SERVER', filter, from }, receiver, report);
  }
  for (const [name, { filter, from, ...settings }] of Object.entries(webhooks)) {
    const report = reporter(logger.child({ webhook: name }));
    await start({ name, kind: 'WEBHOOK', filter, from }, new Webhook(store, name, settings, viewer), report);
  }
  const cancelling: Rule[] = [];
  // After the consumers, so that a new one gets what a rule finds as it catches up.
  for (const [name, settings] of Object.entries(rules)) {
    const report = reporter(logger.child({ rule: name }));
    const rule = new Rule(store, name, settings, (error) =>
      report('A rule failed, and will try again', error),
    );
    await rule.start();
    stops.push(() => rule.stop());
    if (settings.cancel) cancelling.push(rule);
  }
  return { cancelling, stop: async () => void (await Promise.all(stops.map((stop) => stop()))) };
}
