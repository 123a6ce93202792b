import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import {
  type ConnectionOptions,
  checkServerIdentity,
  createSecureContext,
  type PeerCertificate,
} from 'node:tls';
import { refuse } from './errors.js';
import { oneOf, type Settings } from './url.js';

// The rules are those of "SSL Support" in the manual of libpq.
const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;

const DEFAULT_FILES = {
  sslrootcert: 'root.crt',
  sslcrl: 'root.crl',
  sslcert: 'postgresql.crt',
  sslkey: 'postgresql.key',
};

/** A way to connect: with these TLS options, or in the clear. */
export type Transport = ConnectionOptions | false;

function readMode({ sslmode, ssl, sslrootcert }: Settings): (typeof MODES)[number] {
  // `no-verify` and `ssl` are the spellings of Node's driver, which hosting services print in their URLs.
  if ((sslmode ?? ssl) === 'no-verify') return 'require';
  const implied = sslrootcert === 'system' || ssl === 'true' || ssl === '1' ? 'verify-full' : 'prefer';
  const mode = oneOf('sslmode', sslmode ?? implied, MODES);
  if (sslrootcert === 'system' && mode !== 'verify-full')
    throw refuse('sslrootcert=system needs sslmode=verify-full.');
  return mode;
}

/** The file that a setting names, or else its default file if that exists. */
function readFile(settings: Settings, name: keyof typeof DEFAULT_FILES): Buffer | undefined {
  const folder = process.env.APPDATA
    ? join(process.env.APPDATA, 'postgresql')
    : join(homedir(), '.postgresql');
  const path = settings[name] ?? join(folder, DEFAULT_FILES[name]);
  if (!settings[name] && !existsSync(path)) return undefined;
  try {
    return readFileSync(path);
  } catch (error) {
    throw refuse(
      `the file for ${name} cannot be read (${(error as { code: string }).code}). Check its path and owner.`,
    );
  }
}

/** Unlike Node, libpq also finds an IP address among the DNS names, or in the common name if none is listed. */
function checkHost(host: string, certificate: PeerCertificate): Error | undefined {
  const names = certificate.subjectaltname?.split(', ') ?? [];
  const byCommonName =
    certificate.subject?.CN === host && !names.some((name) => name.startsWith('IP Address:'));
  if (isIP(host) && (byCommonName || names.includes(`DNS:${host}`))) return undefined;
  return checkServerIdentity(host, certificate);
}

/** The ways to try a host, in order. Files are read each time, so that renewed certificates need no restart. */
export function transports(host: string, settings: Settings): Transport[] {
  const mode = readMode(settings);
  if (mode === 'disable' || host.startsWith('/')) return [false];
  const ca = settings.sslrootcert === 'system' ? undefined : readFile(settings, 'sslrootcert');
  if (mode === 'verify-ca' && !ca) {
    throw refuse(
      'sslmode=verify-ca needs an authority. Name its file in sslrootcert, or save it as ~/.postgresql/root.crt.',
    );
  }
  const cert = readFile(settings, 'sslcert');
  const key = cert && readFile(settings, 'sslkey');
  if (cert && !key) throw refuse('its client certificate has no key. Name the file in sslkey.');
  const crl = ca && readFile(settings, 'sslcrl');
  const tls: ConnectionOptions = {
    // A root file is heeded in every mode. Without one, verify-full trusts the authorities that Node does.
    rejectUnauthorized: Boolean(ca) || mode === 'verify-full',
    checkServerIdentity: (_, certificate) =>
      mode === 'verify-full' ? checkHost(host, certificate) : undefined,
  };
  try {
    tls.secureContext = createSecureContext({ ca, crl, cert, key, passphrase: settings.sslpassword });
  } catch {
    throw refuse(
      'sslcert, sslkey and sslcrl must be PEM files, the key must fit the certificate, and an encrypted key needs sslpassword.',
    );
  }
  if (mode === 'allow') return [false, tls];
  return mode === 'prefer' ? [tls, false] : [tls];
}
