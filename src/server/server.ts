import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { BitloomError, type Database } from '../api/index.js';
import { HttpListener } from './http/listener.js';
import { DEFAULT_HOST } from './limits.js';
import { requireSafeAddress, type ServerOptions } from './options.js';
import { PostgresListener } from './postgres/listener.js';
import { type Listener, Service } from './service.js';

export interface Server {
  readonly address: string;
  readonly pgPort: number | undefined;
  readonly httpPort: number | undefined;
  /** Takes no more clients, gives work under way `drainTimeout` to finish, then cancels it. The database stays open. */
  close(): Promise<void>;
}

export async function serve(db: Database, options: ServerOptions): Promise<Server> {
  if (options.password === '') throw new BitloomError('invalid', 'the password is empty');
  if (options.host === '') throw new BitloomError('invalid', 'the host is empty');
  const { address } = await lookup(options.host ?? DEFAULT_HOST);
  requireSafeAddress(address, options);
  const service = new Service(db, options);
  const listeners: Listener[] = [];

  async function listen(listener: Listener, port: number): Promise<number> {
    const { sockets } = listener;
    await once(sockets.listen(port, address), 'listening');
    sockets.on('error', service.onFault);
    listeners.push(listener);
    return (sockets.address() as AddressInfo).port;
  }

  async function close(): Promise<void> {
    const closing = listeners.splice(0);
    const deadline = setTimeout(() => {
      for (const listener of closing) listener.terminate();
    }, service.limits.drainTimeout);
    await Promise.all(closing.map((listener) => listener.drain()));
    clearTimeout(deadline);
  }

  try {
    const { pgPort, httpPort } = options;
    return {
      address,
      pgPort: pgPort === undefined ? undefined : await listen(new PostgresListener(service), pgPort),
      httpPort: httpPort === undefined ? undefined : await listen(new HttpListener(service), httpPort),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
