import type { Plugin } from 'graphql-yoga';
import { z } from 'zod';
import { badInput } from '../core/errors.js';
import { DEFAULT_LIMITS, type Limits } from '../core/limits.js';
import { checkTimeZone } from '../core/time-zone.js';
import { isLoopbackAddress } from './access/loopback.js';
import { PROJECT_OPTIONS, type ProjectOptions, token } from './project-options.js';
import { SCHEMA_OPTIONS, type SchemaOptions } from './schema-options.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface EventailOptions extends ProjectOptions, SchemaOptions {
  /** The path that everything is served below, such as `/eventail`. Default: none. */
  basePath?: string;
  /** Allows everything. With either token set, requests without one are refused. */
  token?: string;
  /** Web origins that may call this server, beside loopback ones and its own. */
  allowOrigins?: string[];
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

const origin = z
  .url({ error: 'must be an origin such as "https://app.example.com"' })
  .transform((text) => new URL(text))
  .transform((url) => `${url.protocol}//${url.host}`);

const schema = z.strictObject({
  host: z.string().min(1).default('127.0.0.1'),
  port: z.int().min(0).max(65_535).default(4000),
  basePath: z
    .string()
    .regex(/^(?:\/(?!\.\.?(?:\/|$))[\w.~@-]+)*\/?$/, 'must be a path such as "/eventail"')
    .transform((path) => path.replace(/\/$/, ''))
    .default(''),
  token: token.optional(),
  allowOrigins: z.array(origin).default([]),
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
  ...PROJECT_OPTIONS,
  ...SCHEMA_OPTIONS,
  logLevel: z.enum(LOG_LEVELS).default('warn'),
});

/** Options with their defaults. `retain` is in seconds. */
export type Settings = z.output<typeof schema>;

/** What one project is opened from: its own options, and those that hold for the whole server. */
export interface ProjectSettings extends Settings {
  name: string;
}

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
