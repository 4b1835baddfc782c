import { cp, mkdir, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, totalmem } from 'node:os';
import { join } from 'node:path';
import { version as duckDbVersion } from '@duckdb/node-api';
import { type Database, open } from 'bitloom';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { bitloomDatabase, duckDbArtDatabase, duckDbDatabase, forgetBitloomDatabases } from './databases.js';
import type { Dataset, Indexes } from './dataset.js';
import { connectDuckDb, type DuckDb } from './duckdb.js';
import { SAVED_RESULTS_FOLDER, WORK_FOLDER } from './folders.js';
import { type FreshDatabases, type FreshRuns, pooledTimes, resourcesUsed, runFresh } from './fresh/run.js';
import { ResidentFiles } from './resident-files.js';
import {
  formatFigure,
  formatRatio,
  type Goal,
  type Group,
  type GroupGoal,
  groupVerdict,
  type Measurement,
  meanRatio,
  ratioOf,
  SUBJECT,
  type SuiteResults,
  type Taken,
  verdict,
} from './results.js';
import { type Comparison, FULL_EFFORT, type Outcome, QUICK_EFFORT, timeContenders } from './timing.js';

/** What each file in bench/suites exports as `suite`. */
export interface Suite {
  readonly title: string;
  /** Runs only when asked for by name, since it is very large or needs a browser. */
  readonly optIn?: boolean;
  run(bench: Bench): Promise<void>;
}

export interface BenchOptions {
  readonly scale: number;
  readonly quick?: boolean;
  readonly only?: string;
  readonly setup?: boolean;
  readonly reload?: boolean;
  readonly save?: boolean;
}

export interface EngineOptions {
  /** Bitloom's bitmap indexes. */
  readonly indexes?: Indexes;
  /** Adds a second DuckDB with these ART indexes. The faster of the two is the peer. */
  readonly art?: Indexes;
  /** Opens copies that the suite may change. */
  readonly writable?: boolean;
  /** In bytes, for each engine. */
  readonly memoryLimit?: number;
}

export interface Engines {
  readonly bitloom: Database;
  readonly duckdb: DuckDb;
  readonly duckdbArt?: DuckDb;
  /** For each engine: SQL text in, JavaScript values out. */
  readonly contenders: Readonly<Record<string, (sql: string) => Promise<Outcome>>>;
}

/** By name: makes the text of a query, with fresh literals at each call. */
export type Queries = Readonly<Record<string, (random: RandomSequence) => string>>;

export interface QueryGroup {
  readonly name: string;
  readonly goal: GroupGoal;
  readonly queries: Queries;
}

const NAME_WIDTH = 46;
/** Each gives a fresh workload other queries, and a process of their own. */
const FRESH_SEEDS = [1, 2, 3];

function printLine(name: string, ratio: number | undefined, judgement: string, figures: readonly string[] = []): void {
  const cells = [name.padEnd(NAME_WIDTH), formatRatio(ratio).padStart(7), judgement.padEnd(13), ...figures];
  console.log(`  ${cells.join('  ').trimEnd()}`);
}

function describeMachine(): string {
  const hardware = `${availableParallelism()} ${process.arch} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}, ${process.platform}, Node ${process.versions.node}, DuckDB ${duckDbVersion()}`;
}

/** One run of one suite. */
export class Bench {
  readonly scale: number;
  readonly quick: boolean;
  readonly files = new ResidentFiles();
  private readonly groups: Group[] = [];
  private readonly closers: (() => unknown)[] = [];
  private readonly scratchFolder = join(WORK_FOLDER, `scratch-${process.pid}`);
  private scratchCount = 0;

  constructor(
    private readonly name: string,
    private readonly options: BenchOptions,
  ) {
    this.scale = options.scale;
    this.quick = options.quick ?? false;
  }

  /** Returns whether everything ran and gave the right answer. */
  async run(suite: Suite): Promise<boolean> {
    console.log(`\n${suite.title}, scale ${this.scale}. Warm times are medians (first run).`);
    if (this.options.reload) await forgetBitloomDatabases();
    await mkdir(this.scratchFolder, { recursive: true });
    try {
      await suite.run(this);
      this.endGroup();
    } finally {
      await this.closeEngines();
      await rm(this.scratchFolder, { recursive: true, force: true });
    }
    if (!this.options.setup) await this.writeResults(suite);
    return this.groups.every((group) => group.measurements.every(({ failure }) => failure === undefined));
  }

  /** A new path that ends in `name`. Whatever is put there is removed when the suite ends. */
  scratch(name: string): string {
    return join(this.scratchFolder, `${this.scratchCount++}-${name}`);
  }

  async scratchCopy(path: string): Promise<string> {
    const copy = this.scratch('copy');
    await cp(path, copy, { recursive: true });
    return copy;
  }

  /** Opens a dataset in Bitloom and DuckDB, loading it first if need be. They stay open until `closeEngines`. */
  async open(dataset: Dataset, { indexes, art, writable = false, memoryLimit }: EngineOptions = {}): Promise<Engines> {
    const place = async (contender: string, made: Promise<string>): Promise<string> => {
      if (writable) return this.scratchCopy(await made);
      this.files.keep(contender, await made);
      return made;
    };
    // By default each DuckDB may take 80% of the memory. Two get a quarter each, as Bitloom does.
    const peerLimit = memoryLimit ?? (art ? Math.floor(totalmem() / 4) : 0);
    const connect = async (contender: string, path: Promise<string>): Promise<DuckDb> =>
      connectDuckDb(await place(contender, path), { readOnly: !writable, memoryLimit: peerLimit });
    const duckdb = await connect('duckdb', duckDbDatabase(dataset));
    const duckdbArt = art && (await connect('duckdb-art', duckDbArtDatabase(dataset, art)));
    const bitloom = await open(await place(SUBJECT, bitloomDatabase(dataset, indexes)), { memoryLimit });
    this.closers.push(
      () => bitloom.close(),
      duckdb.close,
      () => duckdbArt?.close(),
    );
    const contenders = {
      [SUBJECT]: async (sql: string) => (await bitloom.query(sql)).rows,
      duckdb: duckdb.rows,
      ...(duckdbArt && { 'duckdb-art': duckdbArt.rows }),
    };
    return { bitloom, duckdb, duckdbArt, contenders };
  }

  async closeEngines(): Promise<void> {
    this.files.clear();
    for (const close of this.closers.splice(0)) await close();
  }

  /** Starts a group, which holds the measurements up to the next one. */
  group(name: string, goal: GroupGoal = {}): void {
    this.endGroup();
    this.groups.push({ name, ...goal, measurements: [] });
  }

  /** Whether the command line asks for this workload. */
  wants(name: string): boolean {
    const { setup, only } = this.options;
    return !setup && (only === undefined || new RegExp(only, 'i').test(name));
  }

  async queries({ contenders }: Pick<Engines, 'contenders'>, queries: Queries, goal: Goal = {}): Promise<void> {
    for (const [name, input] of Object.entries(queries)) await this.compare({ name, input, contenders, ...goal });
  }

  compare<Input = undefined>(comparison: Comparison<Input>): Promise<void> {
    const { name, target, limit } = comparison;
    return this.record({ name, unit: 'ms', target, limit }, async () => ({
      figures: await timeContenders(comparison, this.quick ? QUICK_EFFORT : FULL_EFFORT, this.files),
    }));
  }

  /** Times a list of queries in fresh mode, as one measurement. Bytes read and peak memory follow it. */
  async fresh(
    name: string,
    databases: FreshDatabases,
    list: (random: RandomSequence) => readonly string[],
    { cheap, resources = true, ...goal }: Goal & { readonly cheap?: boolean; readonly resources?: boolean } = {},
  ): Promise<void> {
    if (!this.wants(name)) return;
    const runs = runFresh(
      databases,
      this.freshSeeds(cheap).map((seed) => list(new RandomSequence(seed, name))),
    );
    await this.record({ name, unit: 'ms', ...goal }, async () => pooledTimes(await runs));
    if (resources) await this.recordResources(name, runs);
  }

  /** Times the groups' queries in fresh mode, in order and all in one process, with a measurement for each. */
  async freshQueries(databases: FreshDatabases, groups: readonly QueryGroup[]): Promise<void> {
    const wanted = groups.map(({ queries }) => Object.entries(queries).filter(([name]) => this.wants(name)));
    if (wanted.flat().length === 0) return;
    const list = (seed: number): string[] =>
      wanted.flat().map(([name, query]) => query(new RandomSequence(seed, name)));
    const runs = runFresh(databases, this.freshSeeds().map(list));
    let position = 0;
    for (const [i, group] of groups.entries()) {
      this.group(group.name, group.goal);
      for (const [name] of wanted[i]) {
        const at = position++;
        await this.record({ name, unit: 'ms' }, async () => pooledTimes(await runs, at));
      }
    }
    this.group('What those processes used');
    await this.recordResources('all queries', runs);
  }

  /** Above scale 1, scans take minutes, so only a workload that says it is cheap is repeated. */
  private freshSeeds(cheap = this.scale <= 1): readonly number[] {
    return cheap && !this.quick ? FRESH_SEEDS : FRESH_SEEDS.slice(0, 1);
  }

  private async recordResources(workload: string, runs: Promise<FreshRuns>): Promise<void> {
    // A failure has been recorded with the times.
    const resources = await runs.then(resourcesUsed, () => ({}));
    for (const [name, megabytes] of Object.entries(resources))
      await this.measure({ name: `${workload}: ${name}`, unit: 'MB' }, async () => megabytes);
  }

  /** Records figures, by contender, that the suite takes itself: a size, a percentile, peak memory. */
  measure(
    what: Goal & { name: string; unit: string },
    take: () => Promise<Readonly<Record<string, number>>>,
  ): Promise<void> {
    return this.record(what, async () => ({
      figures: Object.fromEntries(Object.entries(await take()).map(([name, value]) => [name, { value }])),
    }));
  }

  private async record(what: Omit<Measurement, keyof Taken>, take: () => Promise<Taken>): Promise<void> {
    if (!this.wants(what.name)) return;
    const group = this.groups.at(-1);
    if (group === undefined) throw new Error('call group() before the first measurement');
    if (group.measurements.length === 0) console.log(group.name);
    const outcome = await take().catch((error: Error) => ({ figures: {}, failure: error.message }));
    const measurement: Measurement = {
      ...what,
      target: what.target ?? group.targets?.[what.name] ?? group.floor,
      ...outcome,
    };
    group.measurements.push(measurement);
    const { figures, unit } = measurement;
    const shown = Object.keys(figures)
      .sort()
      .map((name) => `${name} ${formatFigure(figures[name], unit)}`);
    printLine(what.name, ratioOf(measurement), verdict(measurement), shown);
  }

  private endGroup(): void {
    const group = this.groups.at(-1);
    if (group?.measurements.length === 0) this.groups.pop();
    else if (group?.mean !== undefined) printLine('geometric mean', meanRatio(group), groupVerdict(group));
  }

  private async writeResults({ title }: Suite): Promise<void> {
    const { name: suite, scale, groups } = this;
    const results: SuiteResults = { suite, title, scale, machine: describeMachine(), groups };
    const folder = this.options.save ? SAVED_RESULTS_FOLDER : join(WORK_FOLDER, 'results');
    await mkdir(folder, { recursive: true });
    const rounded = (_: string, value: unknown): unknown =>
      typeof value === 'number' ? Number(value.toPrecision(5)) : value;
    await writeFile(join(folder, `${suite}-${scale}.json`), `${JSON.stringify(results, rounded, 2)}\n`);
  }
}
