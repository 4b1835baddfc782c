// Serves the explorer's page, and keeps other sites in the same browser away from it and from the data.
import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import { BitloomError } from '../../api/index.js';

export type PageHandler = MiddlewareHandler<{ Bindings: HttpBindings }>;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
];

const HEADERS = new Map([
  ['content-security-policy', POLICY.join('; ')],
  ['x-content-type-options', 'nosniff'],
  ['x-frame-options', 'DENY'],
  // With 'no-referrer', the page's own forms would be sent from the origin "null".
  ['referrer-policy', 'same-origin'],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['cache-control', 'no-store'],
]);

/** Any port, since a tunnel may change it. Another name may be a stranger's, pointed at this machine. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** The page's files hold no data, so they need no token. */
export async function loadPage(): Promise<PageHandler> {
  const files = await readPageFiles();
  return async (call, next) => {
    const { incoming, outgoing } = call.env;
    // On Node's own response, so that streamed answers have them too.
    for (const [name, value] of HEADERS) outgoing.setHeader(name, value);
    const { host = '', origin } = incoming.headers;
    if (!OWN_HOST.test(host)) throw forbidden('the explorer answers only to the names 127.0.0.1 and localhost');
    if (origin !== undefined && origin !== `http://${host}`) throw forbidden('the explorer answers only its own page');
    const name = call.req.path.slice(1) || 'index.html';
    const file = call.req.method === 'GET' && files.get(name);
    return file ? call.body(file, 200, { 'content-type': getMimeType(name) ?? 'text/plain' }) : next();
  };
}

/** All at the start, so that no request ever names a path. */
async function readPageFiles(): Promise<Map<string, string>> {
  const folder = dirname(createRequire(import.meta.url).resolve('#page'));
  const files = new Map<string, string>();
  for (const name of await readdir(folder)) files.set(name, await readFile(join(folder, name), 'utf8'));
  return files;
}

function forbidden(message: string): BitloomError {
  return new BitloomError('invalid', message, { sqlState: '42501' });
}
