import { badInput } from '../../core/errors.js';
import { PROJECT_NAME } from '../../core/project-name.js';
import { BAD_URL, refuse } from './errors.js';

const DEFAULT_TIMEOUT_SECONDS = 10;

/** The parameters that are read here and not by the driver, with the variable that libpq reads for each. */
const VARIABLES = {
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  channel_binding: 'PGCHANNELBINDING',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
};

export type Settings = Partial<Record<keyof typeof VARIABLES | 'sslpassword' | 'ssl', string>>;

export interface Server {
  host: string;
  /** A URL for the driver, which names this server alone and says nothing of TLS. */
  connectionString: string;
}

export interface StoreUrl {
  servers: Server[];
  settings: Settings;
  timeoutMs: number;
  /** Set for a project's store, which lies beside the one that the rest of the URL names. */
  project: string | undefined;
}

/** A setting's value, if it is one of these. The error does not quote it, since it may hold a password. */
export function oneOf<T extends string>(name: string, value: string, allowed: readonly T[]): T {
  if (allowed.includes(value as T)) return value as T;
  throw refuse(`its ${name} must be one of ${allowed.join(', ')}.`);
}

function readTimeout(text: string | null): number {
  const seconds = Number(text ?? DEFAULT_TIMEOUT_SECONDS);
  if (seconds >= 1 && seconds <= 3600) return Math.round(seconds * 1000);
  throw badInput('The "timeout" in the store\'s URL must be a number of seconds from 1 to 3600.');
}

/** Reads `one:5432,[::1]`, or the lists in the parameters `host` and `port`, which win over it. */
function readAddresses(authority: string, query: URLSearchParams): { host: string; port: string }[] {
  const parts = authority.split(',').map((address) => {
    const match = /^(?:\[(.+)\]|([^:]*))(?::(\d*))?$/.exec(address);
    if (!match) throw refuse(BAD_URL);
    return { host: decodeURIComponent(match[1] ?? match[2] ?? ''), port: match[3] ?? '' };
  });
  const list = (name: 'host' | 'port', variable: string) =>
    (query.get(name) || parts.map((part) => part[name]).join() || process.env[variable] || '').split(',');
  const [hosts, ports] = [list('host', 'PGHOST'), list('port', 'PGPORT')];
  if (ports.length > 1 && ports.length !== hosts.length) throw refuse('give one port, or one for each host.');
  return hosts.map((host, index) => {
    const port = (ports[index] ?? ports[0]) || '5432';
    if (!/^\d+$/.test(port) || Number(port) > 65535) throw refuse(BAD_URL);
    return { host: host || 'localhost', port };
  });
}

/** Reads a URL as libpq does. The driver knows only one host, and gives the SSL modes other meanings. */
export function parseUrl(url: string): StoreUrl {
  // With a stray / ? or #, a piece of the password would be taken for the host, and looked up.
  const match = /^\w+:\/\/([^/?#]*@)?([^/?#@]*)(\/[^?#@]*)?(?:\?([^#@]*))?$/.exec(url);
  if (!match) throw refuse(BAD_URL);
  const [, credentials = '', authority = '', database = '', search] = match;
  const query = new URLSearchParams(search);
  const take = (name: string) => {
    const value = query.getAll(name).at(-1);
    query.delete(name);
    return value;
  };
  const settings: Settings = { sslpassword: take('sslpassword'), ssl: take('ssl') };
  for (const [name, variable] of Object.entries(VARIABLES)) {
    settings[name as keyof Settings] = take(name) || process.env[variable] || undefined;
  }
  const project = take('project');
  if (project !== undefined && !PROJECT_NAME.test(project))
    throw badInput('The "project" in the store\'s URL must be the name of a project, such as "staging".');
  const servers = readAddresses(authority, query).map(({ host, port }) => {
    query.set('host', host);
    query.set('port', port);
    // The driver encodes a URL again if it has a space or a lone %, which would spoil the escapes in the query.
    const start = `postgres://${credentials}host${database}`.replace(
      / |%(?![\da-f]{2})/gi,
      encodeURIComponent,
    );
    return { host, connectionString: `${start}?${query}` };
  });
  return { servers, settings, timeoutMs: readTimeout(query.get('timeout')), project };
}
