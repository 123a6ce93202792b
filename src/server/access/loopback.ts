import { BlockList, isIP } from 'node:net';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Whether a server that listens on this host can be reached only from its own machine. */
export function isLoopbackAddress(host: string): boolean {
  if (host === '127.0.0.1') return true;
  const address = host.replace(/^\[(.*)\]$/, '$1');
  const version = isIP(address);
  if (version === 0) return host.toLowerCase() === 'localhost';
  return LOOPBACK.check(address, version === 4 ? 'ipv4' : 'ipv6');
}

/**
 * Whether a browser takes this host to be its own machine. That includes every name under `localhost` (RFC 6761).
 * Such a name is not safe to listen on, since the system may ask a DNS server for its address.
 */
export function isLoopbackName(host: string): boolean {
  return /^(?:127\.0\.0\.1|(?:[\w-]+\.)*localhost\.?)$/i.test(host) || isLoopbackAddress(host);
}
