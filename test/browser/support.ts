import type { BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { type RunningExplorer, startExplorer } from '../../bench/harness/browser.js';
import type { Database } from '../../src/api/index.js';
import { Sandbox } from '../support/databases.js';

/** Chromium logs each 4xx answer, which the page shows as an error of its own. */
const REFUSED_REQUEST = /^Failed to load resource: the server responded with a status of 4/;

/**
 * Runs `bitloom explore` and Chromium for the file's tests, on a database that `fill` makes.
 * `db` stays open, as a writer beside the command.
 */
export function explorer(fill: (db: Database) => Promise<unknown>) {
  const box = new Sandbox();
  let running: RunningExplorer;

  beforeAll(async () => {
    self.db = await box.open();
    await fill(self.db);
    await self.db.waitForJobs();
    running = await startExplorer(box.path('test.db'));
    [self.origin, self.token] = running.link.split('/#token=');
  });

  afterAll(async () => {
    await running?.stop();
    await box.remove();
  });

  const self = {
    db: undefined as Database,
    origin: '',
    token: '',

    /** A new tab at a place such as `{ view: 'sql' }`. The test fails on a console error or a request elsewhere. */
    async open(place: Record<string, string> = {}, options: BrowserContextOptions = {}): Promise<Page> {
      const context = await running.browser.newContext({
        locale: 'en-US',
        viewport: { width: 1280, height: 800 },
        ...options,
      });
      context.setDefaultTimeout(20_000);
      const page: Page = await context.newPage();
      const faults = [];
      page.on('pageerror', (error) => faults.push(error.stack));
      page.on('console', (line) => {
        if (line.type() === 'error' && !REFUSED_REQUEST.test(line.text())) faults.push(line.text());
      });
      await page.route(
        (url) => url.origin !== self.origin,
        (route) => {
          faults.push(`a request to ${route.request().url()}`);
          return route.abort();
        },
      );
      onTestFinished(async () => {
        await context.close();
        expect(faults).toEqual([]);
      });
      await page.goto(`${self.origin}/#${new URLSearchParams({ token: self.token, ...place })}`);
      return page;
    },

    /** The HTTP interface's answer: to a POST if there is a `body`. */
    async api(path: string, body?: object) {
      const response = await fetch(new URL(path, self.origin), {
        method: body ? 'POST' : 'GET',
        headers: { authorization: `Bearer ${self.token}` },
        body: body && JSON.stringify(body),
      });
      return response.json();
    },
  };
  return self;
}
