import type { Locator, Page } from 'playwright-core';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { LINEITEM_INDEXES, lineitem } from '../datasets/tpch.js';
import { type Answer, difference } from '../harness/answers.js';
import type { Suite } from '../harness/bench.js';
import { startExplorer } from '../harness/browser.js';
import { bitloomDatabase, duckDbDatabase } from '../harness/databases.js';
import { connectDuckDb, type DuckDb } from '../harness/duckdb.js';
import { median } from '../harness/results.js';

const CATEGORIES = ['l_returnflag', 'l_shipinstruct', 'l_shipmode'];
const NUMBERS = ['l_partkey', 'l_suppkey', 'l_quantity', 'l_extendedprice'];
const DATES = ['l_shipdate', 'l_commitdate', 'l_receiptdate'];
const CLICKS = [
  'choose a value',
  'exclude a value',
  'drag across numbers',
  'drag across dates',
  'remove a chip',
] as const;
type Click = (typeof CLICKS)[number];

const BUSY = `document.querySelector('[aria-busy="true"]')`;

/** Runs in the page: from the button's release until the frame after every view and the rows have their answers. */
const START_CLOCK = `void (window.clock = new Promise((resolve, reject) => {
  setTimeout(reject, 60000, new Error('the page was not redrawn'));
  addEventListener('pointerup', ({ timeStamp }) => {
    const observer = new MutationObserver(() => {
      if (${BUSY}) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    });
    observer.observe(document.body, { subtree: true, attributeFilter: ['aria-busy'] });
  }, { once: true, capture: true });
}))`;

/** Two frames let the page notice what has scrolled into view. */
const TWO_FRAMES =
  'new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(resolve))))';

/** Slices `lineitem` with the mouse, and compares the page with DuckDB after each click. */
class Visitor {
  readonly times: { click: Click; ms: number }[] = [];
  /** By column: what has been clicked, as SQL. */
  private readonly terms = new Map<string, string>();

  constructor(
    private readonly page: Page,
    private readonly duckdb: DuckDb,
    private readonly random: RandomSequence,
  ) {}

  /** Sets four filters and then removes them, each in a random order. */
  async round(): Promise<void> {
    const { random, terms } = this;
    const chosen = random.pick(CATEGORIES);
    const steps = [
      () => this.clickValue('choose a value', chosen, '.choose', '='),
      () => this.clickValue('exclude a value', random.pick(CATEGORIES.filter((c) => c !== chosen)), '.exclude', '<>'),
      () => this.drag('drag across numbers', random.pick(NUMBERS)),
      () => this.drag('drag across dates', random.pick(DATES)),
    ];
    while (steps.length > 0)
      await steps
        .splice(random.between(0, steps.length - 1), 1)[0]()
        .then(() => this.check());
    while (terms.size > 0) {
      const column = random.pick([...terms.keys()]);
      await this.time('remove a chip', () => this.page.locator('.chip', { hasText: column }).click());
      terms.delete(column);
      await this.check();
    }
  }

  private async clickValue(click: Click, column: string, button: string, operator: string): Promise<void> {
    const rows = await (await this.reveal(column)).locator('.value').all();
    // Earlier filters may have left nothing.
    if (rows.length === 0) return;
    const row = this.random.pick(rows);
    this.terms.set(column, `${column} ${operator} '${await row.locator('.label').textContent()}'`);
    await row.hover();
    await this.time(click, () => row.locator(button).click());
  }

  private async drag(click: Click, column: string): Promise<void> {
    const card = await this.reveal(column);
    const bars = await card.locator('.bar').all();
    // The outer bars are left alone, so that the range has both its ends.
    const first = this.random.between(1, bars.length - 2);
    await bars[first].hover();
    await this.page.mouse.down();
    await bars[this.random.between(first, bars.length - 2)].hover();
    await this.time(click, () => this.page.mouse.up());
    const [from, below] = await Promise.all(
      ['from', 'below'].map((end) => card.getByLabel(`${column} ${end}`).inputValue()),
    );
    this.terms.set(column, `${column} >= '${from}' AND ${column} < '${below}'`);
  }

  private card(column: string): Locator {
    return this.page.locator(`[data-column="${column}"]`);
  }

  private async reveal(column: string): Promise<Locator> {
    await this.card(column).scrollIntoViewIfNeeded();
    await this.page.evaluate(TWO_FRAMES);
    await this.page.locator('[aria-busy="true"]').first().waitFor({ state: 'detached' });
    return this.card(column);
  }

  private async time(click: Click, act: () => Promise<void>): Promise<void> {
    await this.page.evaluate(START_CLOCK);
    await act();
    this.times.push({ click, ms: await this.page.evaluate<number>('clock') });
  }

  /** The total, and the counts of one column, which leave out that column's own filter. */
  private async check(): Promise<void> {
    const rowsPassing = (except?: string): string =>
      `lineitem WHERE ${['true', ...[...this.terms].flatMap(([name, term]) => (name === except ? [] : term))].join(' AND ')}`;
    const total = await this.page.locator('.total strong').innerText();
    await this.requireSame(total.replaceAll(',', ''), `SELECT count(*) FROM ${rowsPassing()}`);

    const column = this.random.pick(CATEGORIES);
    const card = await this.reveal(column);
    const [values, counts] = await Promise.all(
      ['.label', '.count'].map((part) => card.locator(`.value ${part}`).allTextContents()),
    );
    const shown = values.map((value, i) => [value, Number(counts[i].replaceAll(',', ''))]).filter(([, count]) => count);
    await this.requireSame(shown, `SELECT ${column}, count(*) FROM ${rowsPassing(column)} GROUP BY 1`);
  }

  private async requireSame(shown: Answer, sql: string): Promise<void> {
    const problem = difference(shown, await this.duckdb.rows(sql));
    if (problem) throw new Error(`the page and duckdb disagree: ${problem}, for ${sql}`);
  }
}

async function visit(database: string, duckdb: DuckDb, rounds: number): Promise<Visitor['times']> {
  const { browser, link, stop } = await startExplorer(database);
  try {
    const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1440, height: 900 } });
    await page.goto(link);
    const visitor = new Visitor(page, duckdb, new RandomSequence(1, 'explore'));
    for (let round = 0; round < rounds; round++) await visitor.round();
    return visitor.times;
  } finally {
    await stop();
  }
}

export const suite: Suite = {
  title: 'The explorer, in Chromium',
  optIn: true,
  async run(bench) {
    const dataset = lineitem(bench.scale);
    const database = await bitloomDatabase(dataset, LINEITEM_INDEXES);
    const duckdb = await connectDuckDb(await duckDbDatabase(dataset), { readOnly: true });
    // One visit gives every figure.
    let visited: Promise<Visitor['times']> | undefined;
    const measure = (
      name: string,
      limit: number | undefined,
      figure: (times: Visitor['times']) => number,
    ): Promise<void> =>
      bench.measure({ name, unit: 'ms', limit }, async () => {
        visited ??= visit(database, duckdb, bench.quick ? 3 : 15);
        return { bitloom: figure(await visited) };
      });

    bench.group('From a click to the redrawn page');
    const limit = bench.scale <= 1 ? 100 : 300;
    for (const name of CLICKS)
      await measure(name, limit, (times) => median(times.flatMap(({ click, ms }) => (click === name ? ms : []))));
    await measure('the first click', undefined, ([{ ms }]) => ms);
    await measure('the slowest click', undefined, (times) => Math.max(...times.map(({ ms }) => ms)));
    duckdb.close();
  },
};
