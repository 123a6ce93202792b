import { Webhook as Signer } from 'standardwebhooks';
import { z } from 'zod';
import { MOST_CONSUMERS, NAME, NAME_RULE } from '../alerts/consumers.js';
import type { ConsumerHandler } from '../alerts/handler.js';
import { badInput, quote } from '../core/errors.js';
import { parseTime } from '../core/time.js';
import type { EventFilterInput, RunFilterInput } from '../events/filter-input.js';
import { RULE_MATCHED } from '../events/roles.js';
import { blankIn } from '../schema/blanks.js';

export interface RuleOptions {
  /** Which runs, as in GraphQL's `RunFilter`. */
  filter: RunFilterInput;
  /** Also stop each matching run, as `cancelRun` does. Default: false. */
  cancel?: boolean | undefined;
}

export interface ConsumerOptions {
  /** Which events, as in GraphQL's `EventFilter`. Default: all. */
  filter?: EventFilterInput | undefined;
  /** It is awaited. If it throws, the event comes again. */
  handler: ConsumerHandler;
  /** Where it begins when it is new. Default: `NOW`. */
  from?: 'NOW' | 'BEGINNING' | undefined;
  /** How often the handler may throw for one event before that is set aside. Default: 10. */
  attempts?: number | undefined;
  /** Told that retention has erased events before the consumer had them. It then goes on with the rest. */
  onMissed?: (() => unknown) | undefined;
}

export interface WebhookOptions {
  url: string;
  /** `whsec_` and at least 24 random bytes in base64. Each of several signs every message. Only the format `slack` needs none. */
  secret?: string | string[] | undefined;
  /** Which events. Default: `rule_matched`. */
  filter?: EventFilterInput | undefined;
  /** Default: `json`, which posts `{ event, run, url }`. */
  format?: 'json' | 'slack' | undefined;
  /** Added to each request, such as an `Authorization`. */
  headers?: Record<string, string> | undefined;
  /** How long the receiver may take to answer. Default: 15,000. */
  timeoutMs?: number | undefined;
  /** Where it begins when it is new. Default: `NOW`. */
  from?: 'NOW' | 'BEGINNING' | undefined;
  /** How often the receiver may refuse one event before that is set aside. Default: 5, and about an hour's for a 500. */
  attempts?: number | undefined;
}

/** Each of these is by name. */
export interface AlertOptions {
  /** Each gives a run that comes to match it one `rule_matched` event. */
  rules?: Record<string, RuleOptions>;
  /** Handlers that get each matching event in order and at least once, also across crashes. */
  consumers?: Record<string, ConsumerOptions>;
  /** Consumers that post each event to a URL. */
  webhooks?: Record<string, WebhookOptions>;
}

// No message here may quote its value, since a URL or a header can be a secret.

/** Turns a function that throws into a step of a check. */
function parsedBy<In, Out>(parse: (value: In) => Out, message: string) {
  return z.transform((value: In, context) => {
    try {
      return parse(value);
    } catch {
      context.addIssue(message);
      return z.NEVER;
    }
  });
}

const TIME_RULE = 'must be a time with a zone, such as "2026-01-31T09:30:00Z"';
const time = z
  .union([z.date(), z.iso.datetime({ offset: true, error: TIME_RULE })], TIME_RULE)
  .pipe(parsedBy((value: Date | string) => parseTime(value), TIME_RULE));
const text = z.string();
const types = z.array(text).max(1000);
const metadata = z.record(text, z.json());

const eventFilter = z.strictObject({
  types,
  excludeTypes: types,
  agentName: text,
  runId: text,
  threadId: text,
  toolName: text,
  since: time,
  until: time,
  metadata,
  text,
} satisfies Record<keyof EventFilterInput, unknown>);

const runFilter = z.strictObject({
  id: text,
  agentName: text,
  threadId: text,
  status: z.array(z.enum(['RUNNING', 'SUCCEEDED', 'FAILED', 'CANCELLED', 'PAUSED', 'ABANDONED'])),
  hasErrors: z.boolean(),
  isRoot: z.boolean(),
  metadata,
  since: time,
  until: time,
  labels: z.record(text, z.union([text, z.number(), z.boolean()], 'must be a string').transform(String)),
  text,
  search: text,
  score: z.strictObject({ name: text, min: z.number().optional(), max: z.number().optional() }),
  // `Number('')` is 0, which every run would reach.
  minCost: z.number().positive(),
  isPriced: z.boolean(),
  minDurationMs: z.number().positive(),
  minRepeatedCalls: z.int().positive(),
} satisfies Record<keyof RunFilterInput, unknown>);

/** A blank is most likely a variable that was not set. It would not filter, so a rule could cancel every run. */
function refuseBlanks(filter: object, context: z.RefinementCtx): void {
  for (const [key, value] of Object.entries(filter)) {
    const blank = blankIn(value, key);
    if (blank) context.addIssue({ code: 'custom', path: [blank], message: 'is blank, and would not filter' });
  }
}

const consumed = eventFilter.partial().superRefine(refuseBlanks);
const from = z.enum(['NOW', 'BEGINNING']).default('NOW');
const attempts = z.int().positive().optional();

const rule = z.strictObject({
  filter: runFilter
    .partial()
    .superRefine(refuseBlanks)
    .refine((filter) => Object.keys(filter).length > 0, 'needs a condition, or every run would match'),
  cancel: z.boolean().default(false),
});

const isFunction = (value: unknown) => typeof value === 'function';

const consumer = z.strictObject({
  filter: consumed.default({}),
  handler: z.custom<ConsumerHandler>(isFunction, 'must be a function'),
  onMissed: z.custom<() => unknown>(isFunction, 'must be a function').optional(),
  from,
  attempts,
});

/** The least that Standard Webhooks allows. Its package would sign with a single byte. */
const SECRET_BYTES = 24;
const SECRET_RULE = `must be "whsec_" and at least ${SECRET_BYTES} random bytes in base64, such as \`openssl rand -base64 32\` gives`;
const secret = text.refine(
  (given) => Buffer.byteLength(given.replace(/^whsec_/, ''), 'base64') >= SECRET_BYTES,
  SECRET_RULE,
);
const signers = (secrets: string | string[]) => [secrets].flat().map((each) => new Signer(each));
const hasNoUser = (url: string) => !URL.canParse(url) || new URL(url).username + new URL(url).password === '';

const webhook = z
  .strictObject({
    url: z
      .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
      .refine(hasNoUser, 'must not hold a user or password; put an Authorization in "headers"'),
    secret: z
      .union([secret, z.array(secret).min(1)], SECRET_RULE)
      .pipe(parsedBy(signers, SECRET_RULE))
      .optional(),
    filter: consumed.default({ types: [RULE_MATCHED] }),
    format: z.enum(['json', 'slack']).default('json'),
    headers: z
      .record(text, text)
      .pipe(
        parsedBy(
          (headers: Record<string, string>) => Object.fromEntries(new Headers(headers)),
          'must have names and values that HTTP allows',
        ),
      )
      .default({}),
    timeoutMs: z.int().positive().max(600_000).default(15_000),
    from,
    attempts,
  })
  .refine(({ secret, format }) => secret || format === 'slack', { path: ['secret'], error: SECRET_RULE });

function byName<Value extends z.ZodType>(value: Value) {
  return z
    .record(text.regex(NAME), value, {
      error: ({ code }) => (code === 'invalid_key' ? `the name ${NAME_RULE}` : undefined),
    })
    .refine((all) => Object.keys(all).length <= MOST_CONSUMERS, `may have at most ${MOST_CONSUMERS} entries`)
    .default({});
}

/** The checks of {@link AlertOptions}. */
export const ALERT_OPTIONS = { rules: byName(rule), consumers: byName(consumer), webhooks: byName(webhook) };

type Alerts = { [Name in keyof typeof ALERT_OPTIONS]: z.output<(typeof ALERT_OPTIONS)[Name]> };

/** Why a filter that asks only for the events of rules can never get one. Its alerts would be missed in silence. */
function whyNoAlert(filter: z.output<typeof consumed>, rules: Alerts['rules']): string | undefined {
  const { types, agentName, toolName, metadata: { rule, ...labels } = {} } = filter;
  if (!types?.every((type) => type === RULE_MATCHED)) return undefined;
  if (Object.keys(rules).length === 0)
    return `it waits for ${RULE_MATCHED}, but its project has no rules. Each project has its own rules and webhooks`;
  if (rule !== undefined && !(typeof rule === 'string' && Object.hasOwn(rules, rule)))
    return `its project has no rule ${quote(rule)}`;
  if (agentName || toolName || Object.keys(labels).length > 0)
    return `a ${RULE_MATCHED} event has no agent, tool or labels. Put those conditions into the rule's filter`;
  return undefined;
}

/** Throws unless a project's rules, consumers and webhooks fit together. */
export function checkAlerts({ rules, consumers, webhooks }: Alerts): void {
  const shared = Object.keys(webhooks).find((name) => Object.hasOwn(consumers, name));
  if (shared) throw badInput(`Bad options. webhooks.${shared}: a consumer has this name too.`);
  for (const [option, byName] of Object.entries({ consumers, webhooks })) {
    for (const [name, { filter }] of Object.entries(byName)) {
      const problem = whyNoAlert(filter, rules);
      if (problem) throw badInput(`Bad options. ${option}.${name}: ${problem}.`);
    }
  }
}
