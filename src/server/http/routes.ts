import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { accepts } from 'hono/accepts';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { BitloomError, type ErrorCode } from '../../api/index.js';
import { sqlStateOf } from '../errors.js';
import type { Service } from '../service.js';
import type { Admission } from './admission.js';
import { ARROW_TYPE, advise, count, facets, JSON_MEDIA_TYPE, load, query, search } from './endpoints.js';
import { Exchange } from './exchange.js';
import { isForm, readForm } from './form.js';
import { profile } from './profile.js';
import { exportSlice, sliceSql } from './slices.js';

type Environment = { Bindings: HttpBindings };
type Call = Context<Environment>;
const STATUSES: Readonly<Record<ErrorCode, ContentfulStatusCode>> = {
  syntax: 400,
  invalid: 400,
  unsupported: 400,
  data: 400,
  not_found: 404,
  constraint: 409,
  conflict: 409,
  limit: 413,
  cancelled: 504,
  corrupt: 500,
  io: 500,
  internal: 500,
};

/** Not logged in, no right to files, read-only, and too many clients. */
const STATUSES_BY_SQL_STATE: Readonly<Record<string, ContentfulStatusCode>> = {
  '28P01': 401,
  42501: 403,
  25006: 403,
  53300: 503,
};

/** `exchanges` is kept to the requests that are running, each with a promise of its end. */
export function routes(
  service: Service,
  admission: Admission,
  exchanges: Map<Exchange, Promise<unknown>>,
): Hono<Environment> {
  const { db, metrics } = service;

  /** Answers with what `work` gives, or with nothing more if it has streamed its answer. */
  async function inSession(call: Call, work: (exchange: Exchange) => Promise<unknown>): Promise<Response> {
    const exchange = new Exchange(service, call.env.incoming, call.env.outgoing);
    const answer = work(exchange).finally(() => exchange.close().finally(() => exchanges.delete(exchange)));
    exchanges.set(exchange, answer);
    const body = await answer;
    return body === undefined ? RESPONSE_ALREADY_SENT : json(call, body);
  }

  const app = new Hono<Environment>();
  if (service.page) app.use(service.page);
  // Probes carry no token, and learn nothing but that the server answers.
  app.get('/health', (call) => json(call, { status: 'ok' }));
  app.post('/export', async (call, next) => {
    if (!isForm(call.env.incoming)) return next();
    const { token, request } = await readForm(call.env.incoming, service.limits.maxMessageSize);
    await admission.admit(call.env.incoming, token);
    return inSession(call, (exchange) => exportSlice(exchange, request));
  });
  app.use((call, next) => admission.admit(call.env.incoming)?.then(next) ?? next());
  app.post('/query', (call) => {
    const contentType = accepts(call, {
      header: 'Accept',
      supports: [JSON_MEDIA_TYPE, ARROW_TYPE],
      default: JSON_MEDIA_TYPE,
    });
    return inSession(call, (exchange) => query(exchange, contentType));
  });
  app.post('/count', (call) => inSession(call, count));
  app.post('/profile', (call) => inSession(call, profile));
  app.post('/facets', (call) => inSession(call, facets));
  app.post('/search', (call) => inSession(call, search));
  app.post('/sql', (call) => inSession(call, sliceSql));
  app.post('/export', (call) => inSession(call, exportSlice));
  app.post('/advise', (call) => inSession(call, advise));
  app.post('/load/:table', (call) =>
    inSession(call, (exchange) => load(exchange, call.req.param('table'), new URL(call.req.url).searchParams)),
  );
  app.get('/tables', async (call) => json(call, { tables: await db.info() }));
  app.get('/views', async (call) => json(call, { views: (await db.contents()).views }));
  app.get('/jobs', (call) => json(call, { jobs: db.jobs() }));
  app.get('/jobs/:id', (call) => {
    const job = db.jobs().find(({ id }) => String(id) === call.req.param('id'));
    if (!job) throw new BitloomError('not_found', 'there is no such job');
    return json(call, job);
  });
  app.get('/metrics', async (call) => {
    const { registry } = metrics;
    return call.body(await registry.metrics(), 200, { 'content-type': registry.contentType });
  });
  app.notFound(({ req }) => {
    throw new BitloomError('not_found', `there is no endpoint ${req.method} ${req.path}`);
  });
  app.onError((thrown, call) => {
    const error = service.present(thrown);
    const { code, message, details } = error;
    const sqlState = sqlStateOf(error);
    metrics.errors.inc({ protocol: 'http', code });
    if (call.env.outgoing.headersSent) return RESPONSE_ALREADY_SENT;
    if (sqlState === '28P01') call.header('www-authenticate', 'Bearer');
    return json(
      call,
      { error: { code, message, ...details, sqlState } },
      STATUSES_BY_SQL_STATE[sqlState] ?? STATUSES[code],
    );
  });
  return app;
}

/** Values that a JSON number cannot hold are strings, as in a query's result. */
function json(call: Call, body: unknown, status: ContentfulStatusCode = 200): Response {
  const text = JSON.stringify(body, (_key, value: unknown) =>
    typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)) ? String(value) : value,
  );
  return call.body(text, status, { 'content-type': JSON_MEDIA_TYPE });
}
