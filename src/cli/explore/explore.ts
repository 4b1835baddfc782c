import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import { BitloomError, type Database, type LoadOptions, open } from '../../api/index.js';
import { loadPage } from '../../server/http/page.js';
import { type Server, serve } from '../../server/server.js';
import type { ResourceOptions } from '../options.js';
import { reportError } from '../output/errors.js';
import { note, print } from '../output/terminal.js';
import { loadAndIndex } from './load-and-index.js';
import { openInBrowser } from './open-in-browser.js';

interface PageOptions {
  readonly port?: number;
  readonly open: boolean;
}

const SECRET_BYTES = 24;

export async function explore(
  source: string,
  options: PageOptions & ResourceOptions & LoadOptions,
  command: Command,
): Promise<void> {
  const { port, open: opensBrowser, threads, memoryLimit, spillDirectory, spillLimit, ...reading } = options;
  if (!existsSync(source)) throw new BitloomError('not_found', `there is no database or file at ${source}`);
  const isDatabase = statSync(source).isDirectory();
  if (isDatabase && Object.keys(reading).length > 0)
    command.error(`error: ${source} is a directory, and the options for reading apply only to a file`);

  const signal = stopSignal();
  const resources = { threads, memoryLimit, spillDirectory, spillLimit };
  const db = await open(isDatabase ? source : ':memory:', { ...resources, readOnly: isDatabase, serving: true });
  try {
    // Before the load, so that a port in use is reported at once.
    const { server, link } = await listen(db, port);
    try {
      if (!isDatabase) await loadAndIndex(db, source, { ...reading, signal });
      note('Anyone on this machine who has this link can read the data. Press Ctrl-C to stop.');
      await print(`${link}\n`);
      if (opensBrowser) openInBrowser(link);
      if (!signal.aborted) await once(signal, 'abort');
    } finally {
      await server.close();
    }
  } finally {
    await db.close();
  }
}

/** A second signal ends the process by `exit`, since dying of it would leave the temporary files behind. */
function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => (controller.signal.aborted ? process.exit(1) : controller.abort());
  process.on('SIGINT', stop).on('SIGTERM', stop).on('SIGHUP', stop);
  process.once('SIGHUP', () => process.once('exit', closeStandardStreams));
  return controller.signal;
}

/** Node aborts at exit if it cannot restore the settings of a terminal that has gone. */
function closeStandardStreams(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
}

async function listen(db: Database, port = 0): Promise<{ server: Server; link: string }> {
  const password = randomBytes(SECRET_BYTES).toString('hex');
  const server = await serve(db, {
    password,
    httpPort: port,
    page: await loadPage(),
    readOnly: true,
    // Nothing is written, so nothing is worth waiting for.
    limits: { drainTimeout: 0 },
    onFault: reportError,
  });
  // Browsers never send a fragment, so the secret reaches no log.
  return { server, link: `http://${server.address}:${server.httpPort}/#token=${password}` };
}
