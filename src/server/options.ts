import type { Plugin } from 'graphql-yoga';
import { z } from 'zod';
import type { Handler } from '../bus/event-bus.js';
import type { Middleware } from '../bus/middleware.js';
import type { RedactionOptions } from '../bus/redaction-middleware.js';
import { badInput } from '../core/errors.js';
import { DEFAULT_LIMITS, type Limits } from '../core/limits.js';
import { checkTimeZone } from '../core/time-zone.js';
import { isLoopbackAddress } from './access/loopback.js';
import type { Authenticate } from './access/sign-in.js';
import { SCHEMA_OPTIONS, type SchemaOptions } from './schema-options.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface EventailOptions extends SchemaOptions {
  /** The path that everything is served below, such as `/eventail`. Default: none. */
  basePath?: string;
  /** A SQLite file, `memory` or a `postgres://` URL. Default: `./eventail.db`. */
  store?: string;
  /** Allows everything. With either token set, requests without one are refused. */
  token?: string;
  /** Allows queries and subscriptions only. */
  readToken?: string;
  /** Your own sign-in. It is asked about each request that has no bearer token. With it, nothing is open. */
  authenticate?: Authenticate;
  /** Web origins that may call this server, beside loopback ones and its own. */
  allowOrigins?: string[];
  /** The IANA zone of times that name none, and of formatted events. Default: the process's. */
  timeZone?: string;
  /** Store only these types or globs. Default: all. */
  only?: string[];
  /** Hide credentials before events are stored. Default: false. */
  redact?: boolean | RedactionOptions;
  /** Erase runs that have received nothing for this long, such as `30d` or `12h`. Default: keep everything. */
  retain?: string;
  /** A JSON file of prices to add to the bundled list, or `off` to estimate no costs. Default: the list alone. */
  prices?: string;
  /** Added in this order, so the last sees an event first. `only` and `redact` come after all of them. */
  middleware?: Middleware[];
  /** By type or glob. They run after the commit, on the server that accepted the event. */
  handlers?: Record<string, Handler>;
  /** GraphQL Yoga or Envelop plugins. They hold for HTTP, SSE and websockets alike. */
  // biome-ignore lint/suspicious/noExplicitAny: each plugin names the context that it needs
  plugins?: Plugin<any, any, any>[];
  limits?: Partial<Limits>;
  /** Of the JSON lines written to standard error. Default: `warn`. */
  logLevel?: (typeof LOG_LEVELS)[number];
}

export interface ServerOptions extends EventailOptions {
  /** Default: `127.0.0.1`. Any address but a loopback one needs a token or `authenticate`. */
  host?: string;
  /** Default: 4000. With 0, a free port is picked. */
  port?: number;
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

const duration = z
  .string()
  .regex(/^\d+(?:\.\d+)?[smhdw]$/, 'must be a number and a unit (s, m, h, d or w), such as "30d"')
  .transform((text) => Number.parseFloat(text) * (UNIT_SECONDS[text.slice(-1)] as number))
  .refine((seconds) => seconds > 0, 'must be longer than zero');

const origin = z
  .url({ error: 'must be an origin such as "https://app.example.com"' })
  .transform((text) => new URL(text))
  .transform((url) => `${url.protocol}//${url.host}`);

// An empty token is most likely a variable that was not set, and must not pass for "no token".
const token = z.string().regex(/^[\x21-\x7e]+$/, 'must be printable ASCII without spaces, and not empty');

const isFunction = (value: unknown) => typeof value === 'function';

const schema = z.strictObject({
  host: z.string().min(1).default('127.0.0.1'),
  port: z.int().min(0).max(65_535).default(4000),
  basePath: z
    .string()
    .regex(/^(?:\/(?!\.\.?(?:\/|$))[\w.~@-]+)*\/?$/, 'must be a path such as "/eventail"')
    .transform((path) => path.replace(/\/$/, ''))
    .default(''),
  store: z.string().min(1).default('./eventail.db'),
  token: token.optional(),
  readToken: token.optional(),
  authenticate: z.custom<Authenticate>(isFunction, 'must be a function').optional(),
  allowOrigins: z.array(origin).default([]),
  timeZone: z.string().optional(),
  only: z.array(z.string().min(1)).min(1).optional(),
  redact: z
    .union([
      z.boolean(),
      z.strictObject({
        keys: z.array(z.string()).optional(),
        patterns: z.array(z.instanceof(RegExp)).optional(),
        replacement: z.string().optional(),
      }),
    ])
    .default(false),
  retain: duration.optional(),
  prices: z.string().min(1, 'must be a file, or "off"').optional(),
  middleware: z
    .array(
      z.custom<Middleware>(
        (value) => isFunction((value as Middleware)?.process),
        'needs a process(event, next) method',
      ),
    )
    .default([]),
  handlers: z.record(z.string(), z.custom<Handler>(isFunction, 'must be a function')).default({}),
  plugins: z
    .array(
      z.custom<Plugin>((value) => typeof value === 'object' && value, 'must be a plugin, such as useAPQ()'),
    )
    .default([]),
  limits: z
    .record(z.string(), z.int().positive())
    .refine(
      (limits) => Object.keys(limits).every((name) => Object.hasOwn(DEFAULT_LIMITS, name)),
      `the names are ${Object.keys(DEFAULT_LIMITS).join(', ')}`,
    )
    .default({})
    .transform(
      (limits): Limits => ({
        ...DEFAULT_LIMITS,
        otlpBytes: limits.requestBytes ?? DEFAULT_LIMITS.otlpBytes,
        ...limits,
      }),
    ),
  ...SCHEMA_OPTIONS,
  logLevel: z.enum(LOG_LEVELS).default('warn'),
});

/** Options with their defaults. `retain` is in seconds. */
export type Settings = z.output<typeof schema>;

export function readOptions(options: ServerOptions): Settings {
  const { data: settings, error } = schema.safeParse(options);
  if (error) {
    const problems = error.issues.map(({ path, message }) =>
      path.length ? `${path.join('.')}: ${message}` : message,
    );
    throw badInput(`Bad options. ${problems.join('; ')}.`);
  }
  if (settings.timeZone !== undefined) checkTimeZone(settings.timeZone);
  if (settings.token !== undefined && settings.token === settings.readToken) {
    throw badInput('The read token must differ from the token, or it would allow writing too.');
  }
  if (!isLoopbackAddress(settings.host) && !settings.token && !settings.readToken && !settings.authenticate) {
    throw badInput(
      `Listening on ${settings.host} would show events, prompts included, to the network. Set --token or EVENTAIL_TOKEN.`,
    );
  }
  return settings;
}
