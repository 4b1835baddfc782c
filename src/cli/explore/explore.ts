import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { loadPage } from '../../server/http/page.js';
import { serve } from '../../server/server.js';
import type { ResourceOptions } from '../options.js';
import { reportError } from '../output/errors.js';
import { note, print } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

export interface ExploreOptions extends ResourceOptions {
  readonly port?: number;
  readonly open: boolean;
}

const SECRET_BYTES = 24;

export async function explore(source: string, options: ExploreOptions): Promise<void> {
  await withDatabase(source, { ...options, readOnly: true, serving: true }, async (db, signal) => {
    const password = randomBytes(SECRET_BYTES).toString('hex');
    const server = await serve(db, {
      password,
      httpPort: options.port ?? 0,
      page: await loadPage(),
      // Nothing is written, so nothing is worth waiting for.
      limits: { drainTimeout: 0 },
      onFault: reportError,
    });
    try {
      note(`Exploring ${source}. Press Ctrl-C to stop.`);
      await print(`http://${server.address}:${server.httpPort}/#token=${password}\n`);
      if (!signal.aborted) await once(signal, 'abort');
    } finally {
      await server.close();
    }
  });
}
