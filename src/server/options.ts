import { BlockList, isIPv6 } from 'node:net';
import { BitloomError } from '../api/index.js';
import type { PageHandler } from './http/page.js';
import type { Limits } from './limits.js';

/** In PEM. */
export interface Certificate {
  readonly cert: Buffer;
  readonly key: Buffer;
}

export interface ServerOptions {
  readonly password: string;
  readonly host?: string;
  /** A protocol without a port is not served. Zero takes any free port. */
  readonly pgPort?: number;
  readonly httpPort?: number;
  /** Once given, every connection must use TLS. */
  readonly tls?: Certificate;
  /** Allows an address other than loopback without TLS. */
  readonly insecure?: boolean;
  /** Refuses clients' writes, even if the database is open for writing. */
  readonly readOnly?: boolean;
  /** Sees each HTTP request first. */
  readonly page?: PageHandler;
  readonly limits?: Partial<Limits>;
  /** Told of faults that are the server's own, not a client's. */
  readonly onFault: (error: unknown) => void;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(address: string): boolean {
  return LOOPBACK.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** `address` is an IP address: a host's name says nothing about who can reach it. */
export function requireSafeAddress(address: string, { tls, insecure }: Pick<ServerOptions, 'tls' | 'insecure'>): void {
  if (tls || insecure || isLoopback(address)) return;
  const advice = 'give --tls-cert and --tls-key, or --insecure to send data in the clear';
  throw new BitloomError('invalid', `other machines can reach ${address}: ${advice}`);
}
