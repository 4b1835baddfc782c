import { createServer, type Server as HttpServer, type ServerOptions } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { Socket } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { LOGIN_MILLISECONDS } from '../limits.js';
import type { Listener, Service } from '../service.js';
import { Admission } from './admission.js';
import type { Exchange } from './exchange.js';
import { routes } from './routes.js';

const LABELS = { protocol: 'http' };

const OPTIONS: ServerOptions = {
  // A load may take long. Each exchange keeps its own time.
  requestTimeout: 0,
  connectionsCheckingInterval: 1000,
  noDelay: true,
};

export class HttpListener implements Listener {
  readonly sockets: HttpServer;
  private readonly exchanges = new Map<Exchange, Promise<unknown>>();
  private readonly open = new Set<Socket>();

  constructor(service: Service) {
    const { tls, limits, metrics } = service;
    const admission = new Admission(service);
    const answer = getRequestListener(routes(service, admission, this.exchanges).fetch);
    const server = tls
      ? createSecureServer({ ...OPTIONS, ...tls, handshakeTimeout: LOGIN_MILLISECONDS }, answer)
      : createServer(OPTIONS, answer);
    server.headersTimeout = LOGIN_MILLISECONDS;
    server.maxConnections = admission.arrivals.maxSockets;
    server.on('drop', () => metrics.refusals.inc({ ...LABELS, reason: 'connections' }));
    server.on('connection', (socket: Socket) => {
      admission.accept(socket);
      this.open.add(socket);
      metrics.connections.inc(LABELS);
      socket.once('close', () => {
        this.open.delete(socket);
        metrics.connections.dec(LABELS);
      });
    });
    // A socket on which nothing moves is dropped, unless it is the server that is busy.
    server.setTimeout(limits.clientTimeout, (socket) => {
      if (![...this.exchanges.keys()].some((exchange) => exchange.uses(socket))) socket.destroy();
    });
    server.on('request', (_request, response) => {
      response.once('finish', () => server.listening || setImmediate(() => server.closeIdleConnections()));
    });
    this.sockets = server;
  }

  async drain(): Promise<void> {
    await new Promise((resolve) => this.sockets.close(resolve));
    await Promise.allSettled(this.exchanges.values());
  }

  terminate(): void {
    for (const exchange of this.exchanges.keys()) exchange.drop();
    for (const socket of this.open) socket.destroy();
  }
}
