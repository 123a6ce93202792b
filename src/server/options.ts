import { resolve } from 'node:path';
import type { Plugin } from 'graphql-yoga';
import { z } from 'zod';
import { badInput, EventailError } from '../core/errors.js';
import { DEFAULT_LIMITS, type Limits } from '../core/limits.js';
import { DEFAULT_PROJECT, PROJECT_NAME } from '../core/project-name.js';
import { checkTimeZone } from '../core/time-zone.js';
import { storeBeside } from '../log/open-log.js';
import { isLoopbackAddress } from './access/loopback.js';
import { checkAlerts } from './alert-options.js';
import { PROJECT_OPTIONS, type ProjectOptions, token } from './project-options.js';
import { SCHEMA_OPTIONS, type SchemaOptions } from './schema-options.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface EventailOptions extends ProjectOptions, SchemaOptions {
  /** The path that everything is served below, such as `/eventail`. Default: none. */
  basePath?: string;
  /** Where people reach this server, with `basePath`. Webhooks link there. Default: where `createServer` listens. */
  publicUrl?: string;
  /** Further projects by name, each with a store of its own, served below `/p/NAME`. Default: none. */
  projects?: Record<string, ProjectOptions>;
  /** Allows everything, in every project. With any token set, requests without one are refused. */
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

const projects = z
  .record(z.string(), z.strictObject(PROJECT_OPTIONS))
  .superRefine((given, context) => {
    for (const name of Object.keys(given)) {
      const refuse = (message: string) => context.addIssue({ code: 'custom', path: [name], message });
      if (name === DEFAULT_PROJECT) refuse("the default project's options go at the top");
      if (!PROJECT_NAME.test(name))
        refuse('a name has up to 40 lower-case letters, digits and hyphens, and begins with no hyphen');
    }
  })
  .default({});

const schema = z.strictObject({
  host: z.string().min(1).default('127.0.0.1'),
  port: z.int().min(0).max(65_535).default(4000),
  basePath: z
    .string()
    .regex(/^(?:\/(?!\.\.?(?:\/|$))[\w.~@-]+)*\/?$/, 'must be a path such as "/eventail"')
    .transform((path) => path.replace(/\/$/, ''))
    .default(''),
  publicUrl: z
    .url({ protocol: /^https?$/, error: 'must be a URL such as "https://events.example.com"' })
    .transform((text) => new URL(text))
    .transform(({ origin, pathname }) => origin + pathname.replace(/\/$/, ''))
    .optional(),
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
  projects,
  ...SCHEMA_OPTIONS,
  logLevel: z.enum(LOG_LEVELS).default('warn'),
});

type Parsed = z.output<typeof schema>;

/** What one project is opened from: its own options, and those that hold for the whole server. `retain` is in seconds. */
export interface ProjectSettings extends Omit<Parsed, 'projects'> {
  name: string;
  /** With no token and no sign-in for any project, everyone on this machine may do everything. */
  isOpen: boolean;
}

/** Options with their defaults: those of the default project, and a list of all projects that begins with it. */
export interface Settings extends ProjectSettings {
  projects: ProjectSettings[];
}

/** These say how events are read and what is hidden of them. Who may read, and what is erased, is never passed on. */
const INHERITED = ['timeZone', 'only', 'redact', 'prices', 'conventions', 'middleware'] as const;
const UNSET = Object.fromEntries(Object.keys(PROJECT_OPTIONS).map((key) => [key, undefined]));

function listProjects({ projects, ...top }: Parsed, options: ServerOptions): ProjectSettings[] {
  const isGuarded = [top, ...Object.values(projects)].some((each) => each.readToken || each.authenticate);
  const first = { ...top, name: DEFAULT_PROJECT, isOpen: !top.token && !isGuarded };
  const others = Object.entries(projects).map(([name, own]) => {
    const given = options.projects?.[name] ?? {};
    const inherited = INHERITED.filter((key) => given[key] === undefined).map((key) => [key, top[key]]);
    const store = given.store ?? storeBeside(top.store, name);
    return { ...first, ...UNSET, ...own, ...Object.fromEntries(inherited), store, name };
  });
  return [first, ...others];
}

/** Adds a project's name to an error about it, on a server that has several. */
export function inProject(error: unknown, name: string, { projects }: Pick<Settings, 'projects'>): unknown {
  if (!(error instanceof EventailError) || projects.length === 1) return error;
  return new EventailError(error.code, `In the project "${name}": ${error.message}`);
}

function checkProject(project: ProjectSettings, earlier: readonly ProjectSettings[]): void {
  const { timeZone, token, readToken, store } = project;
  if (timeZone !== undefined) checkTimeZone(timeZone);
  if (token !== undefined && token === readToken)
    throw badInput('The read token must differ from the token, or it would allow writing too.');
  checkAlerts(project);
  const twin = store !== 'memory' && earlier.find((other) => resolve(other.store) === resolve(store));
  if (twin) throw sharedStore(twin.name);
}

export function sharedStore(other: string): EventailError {
  return badInput(
    `Its store is that of the project "${other}". Give each its own. In one PostgreSQL database, add "?project=NAME" to the URL.`,
  );
}

export function readOptions(options: ServerOptions): Settings {
  const { data, error } = schema.safeParse(options);
  if (error) {
    const problems = error.issues.map(({ path, message }) =>
      path.length ? `${path.join('.')}: ${message}` : message,
    );
    throw badInput(`Bad options. ${problems.join('; ')}.`);
  }
  const projects = listProjects(data, options);
  const settings = { ...(projects[0] as ProjectSettings), projects };
  for (const [index, project] of projects.entries()) {
    try {
      checkProject(project, projects.slice(0, index));
    } catch (error) {
      throw inProject(error, project.name, settings);
    }
  }
  if (!isLoopbackAddress(settings.host) && settings.isOpen) {
    throw badInput(
      `Listening on ${settings.host} would show events, prompts included, to the network. Set --token or EVENTAIL_TOKEN.`,
    );
  }
  return settings;
}
