import { EventailError } from '../../core/errors.js';
import { Outage } from '../log.js';

export const BAD_URL =
  'its URL is malformed. Write postgres://user:password@host:port/database, and percent-encode any of @ / ? # % in the user and password.';

/** What the driver says, with no code, when the server declines TLS. */
export const NO_TLS = 'The server does not support SSL connections';
export const NOT_ADMITTED = '28000';

const UNTRUSTED =
  'its certificate is not signed by a trusted authority. Name the right one in sslrootcert, or in ~/.postgresql/root.crt.';

const REASONS: Record<string, string> = {
  ERR_INVALID_URL: BAD_URL,
  ECONNREFUSED: 'nothing listens at that host and port.',
  ENOTFOUND: 'its host name is not known.',
  ENOENT: 'the socket that the URL names does not exist.',
  [NO_TLS]:
    'the server does not support SSL, and the sslmode demands it. Switch ssl on there, or use sslmode=prefer.',
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
  CERT_SIGNATURE_FAILURE: UNTRUSTED,
  CERT_HAS_EXPIRED: 'its certificate has expired. Renew it.',
  CERT_REVOKED: 'its certificate is revoked. Give it a new one.',
  ERR_TLS_CERT_ALTNAME_INVALID:
    'its certificate is for another host. Use the name in the certificate, or sslmode=verify-ca.',
  ERR_SSL_TLSV1_ALERT_UNKNOWN_CA:
    'the server does not trust the certificate in sslcert. Use one that its ssl_ca_file signed.',
  '28P01': 'the user or password is wrong.',
  [NOT_ADMITTED]:
    'the user does not exist, or pg_hba.conf does not let it in. That file may demand another sslmode, or sslcert and sslkey.',
  '3D000': 'the database does not exist. Create it first.',
  '3F000': 'no schema on the search path exists. Create one first.',
  '42501':
    'the user may not create, upgrade or use the tables. Grant it CREATE on the schema. Only their owner can upgrade them.',
  '53300': 'the database has too many connections.',
  '55P03': 'another session, such as a backup, holds a lock on its tables. Try again when that has ended.',
  '57P03': 'the database is starting up or shutting down. Try again.',
};

/**
 * Failures of the network, and PostgreSQL's classes for a lost connection, a lack of resources, a lock and a shutdown.
 * A host's name may be unknown only while its container is stopped.
 */
const OUTAGES =
  /^(?:E(?:CONN\w+|(?:HOST|NET)(?:UNREACH|DOWN)|TIMEDOUT|PIPE|NOTFOUND|AI_AGAIN|NOENT)$|(?:08|53|55|57|58)\w{3}$|Connection terminated|Query read timeout)/;

const sentence = (reason: string) => `Cannot use the PostgreSQL store: ${reason}`;

export function refuse(reason: string): EventailError {
  return new EventailError('STORE_UNAVAILABLE', sentence(reason));
}

export function outage(reason: string): Outage {
  return new Outage(sentence(reason));
}

/**
 * Why a store did not open. Errors with a code quote hosts, users and databases, and a slip in the URL
 * can put the password in any of those, so neither their message nor the error itself is passed on.
 */
export function explain(error: unknown): EventailError {
  if (error instanceof EventailError) return error;
  if (error instanceof URIError) return refuse(BAD_URL);
  const { code, message } = error as NodeJS.ErrnoException;
  return (OUTAGES.test(code ?? message) ? outage : refuse)(
    REASONS[code ?? message] ?? (code ? `opening it failed with the code ${code}.` : `${message}.`),
  );
}
