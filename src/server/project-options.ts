import { z } from 'zod';
import type { Handler } from '../bus/event-bus.js';
import type { Middleware } from '../bus/middleware.js';
import type { RedactionOptions } from '../bus/redaction-middleware.js';
import type { Convention } from '../conventions/index.js';
import { projectOfKey } from '../core/key-text.js';
import { DEFAULT_PROJECT } from '../core/project-name.js';
import { storeBeside } from '../log/open-log.js';
import type { Authenticate } from './access/sign-in.js';
import { ALERT_OPTIONS, type AlertOptions } from './alert-options.js';
import { CONVENTIONS } from './convention-options.js';

/**
 * The options that each project has for itself. At the top of a server's options, they are the default project's.
 * Another project takes `timeZone`, `only`, `redact`, `prices`, `conventions` and `middleware` from there, unless it has its own.
 */
export interface ProjectOptions extends AlertOptions {
  /** A SQLite file, `memory` or a `postgres://` URL. Default: `./eventail.db`, and for another project a store beside that. */
  store?: string;
  /** Allows queries and subscriptions only. */
  readToken?: string;
  /** Your own sign-in. It is asked about each request that has no bearer token. With it, nothing is open. */
  authenticate?: Authenticate;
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
  /** How to read the spans of your own libraries. They are asked before the built-in conventions. */
  conventions?: Convention[];
  /** Added in this order, so the last sees an event first. `only` and `redact` come after all of them. */
  middleware?: Middleware[];
  /** By type or glob. They run after the commit, on the server that accepted the event. */
  handlers?: Record<string, Handler>;
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

const duration = z
  .string()
  .regex(/^\d+(?:\.\d+)?[smhdw]$/, 'must be a number and a unit (s, m, h, d or w), such as "30d"')
  .transform((text) => Number.parseFloat(text) * (UNIT_SECONDS[text.slice(-1)] as number))
  .refine((seconds) => seconds > 0, 'must be longer than zero');

// An empty token is most likely a variable that was not set, and must not pass for "no token".
export const token = z
  .string()
  .regex(/^[\x21-\x7e]+$/, 'must be printable ASCII without spaces, and not empty')
  // Programs and the server both read EVENTAIL_TOKEN, and an agent's key must not become the owner by that.
  .refine((text) => !projectOfKey(text), 'is a key, and the server needs a secret of its own');

const isFunction = (value: unknown) => typeof value === 'function';

/** The checks of {@link ProjectOptions}. */
export const PROJECT_OPTIONS = {
  store: z.string().min(1).default('./eventail.db'),
  readToken: token.optional(),
  authenticate: z.custom<Authenticate>(isFunction, 'must be a function').optional(),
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
  conventions: CONVENTIONS,
  middleware: z
    .array(
      z.custom<Middleware>(
        (value) => isFunction((value as Middleware)?.process),
        'needs a process(event, next) method',
      ),
    )
    .default([]),
  handlers: z.record(z.string(), z.custom<Handler>(isFunction, 'must be a function')).default({}),
  ...ALERT_OPTIONS,
};

/** Where a project's store is if it names none. `store` is the default project's. */
export function storeOfProject(store: string, project: string): string {
  return project === DEFAULT_PROJECT ? store : storeBeside(store, project);
}
