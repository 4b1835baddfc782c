import { basename, resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { PART_COLUMN_NAME, PART_COUNT } from '../../api/index.js';
import { DEFAULT_HOST } from '../../server/limits.js';
import { examples, parseCount } from '../options.js';
import { print } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

interface SparkOptions {
  readonly servers: readonly URL[];
  readonly catalog: string;
  readonly partitions?: number;
  readonly rootCert?: string;
  readonly insecure?: boolean;
}

const DEFAULT_PORT = 5433;
/** Enough that a slow or lost server holds up only a small share of the work. */
const PARTITIONS_PER_SERVER = 4;

function parseServers(list: string): URL[] {
  return list.split(',').map((address) => {
    const isAddress = /^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?$/i.test(address) && URL.canParse(`postgresql://${address}`);
    if (!isAddress) throw new InvalidArgumentError('Give host:port pairs with commas between them.');
    const url = new URL(`postgresql://${address}`);
    url.port ||= String(DEFAULT_PORT);
    return url;
  });
}

function parseCatalog(name: string): string {
  if (/^[a-z_]\w*$/i.test(name)) return name;
  throw new InvalidArgumentError('Give a name of letters, digits and underscores.');
}

function parsePartitions(text: string): number {
  const count = parseCount(text);
  if (count >= 1 && count <= PART_COUNT) return count;
  throw new InvalidArgumentError(`Give a number from 1 to ${PART_COUNT}.`);
}

async function jdbcUrl(path: string, snapshot: string, { servers, rootCert, insecure }: SparkOptions): Promise<string> {
  const { isLoopback } = await import('../../server/options.js');
  const isLocal = servers.every(
    ({ hostname }) => hostname === 'localhost' || isLoopback(hostname.replace(/[[\]]/g, '')),
  );
  const parameters = new URLSearchParams({ loadBalanceHosts: 'true', options: `-c required_snapshot=${snapshot}` });
  if (rootCert || !(isLocal || insecure)) parameters.set('sslmode', 'verify-full');
  if (rootCert) parameters.set('sslrootcert', rootCert);
  const database = encodeURIComponent(basename(resolve(path)));
  return `jdbc:postgresql://${servers.map(({ host }) => host).join()}/${database}?${parameters}`;
}

async function printConfig(path: string, options: SparkOptions): Promise<void> {
  const { catalog, servers, partitions = Math.min(PARTITIONS_PER_SERVER * servers.length, PART_COUNT) } = options;
  const snapshot = await withDatabase(path, { readOnly: true }, (db) => db.snapshotId());
  const settings = {
    url: await jdbcUrl(path, snapshot, options),
    driver: 'org.postgresql.Driver',
    user: 'spark',
    // Spark fills this in, so the password is in no file.
    password: `\${env:BITLOOM_PASSWORD}`,
    partitionColumn: PART_COLUMN_NAME,
    lowerBound: 0,
    upperBound: PART_COUNT,
    numPartitions: partitions,
    pushDownAggregate: true,
    pushDownTableSample: false,
    // Otherwise the driver holds all of a task's rows in memory.
    fetchsize: 10_000,
  };
  const prefix = `spark.sql.catalog.${catalog}`;
  const lines = [
    `${prefix} org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog`,
    ...Object.entries(settings).map(([name, value]) => `${prefix}.${name} ${value}`),
  ];
  await print(`${lines.join('\n')}\n`);
}

export function addSparkConfigCommand(program: Command): void {
  const local = `${DEFAULT_HOST}:${DEFAULT_PORT}`;
  program
    .command('spark-config')
    .summary('print the settings that let Apache Spark query several servers')
    .description(
      "Prints a Spark properties file. It names the database's present snapshot, and a server on any other gives an error.",
    )
    .argument('<db>', 'the database directory that the servers have open')
    .addOption(
      new Option('--servers <host:port,...>', "the servers' addresses")
        .argParser(parseServers)
        .default(parseServers(local), local),
    )
    .option('--catalog <name>', "the catalog's name in Spark", parseCatalog, 'bitloom')
    .option(
      '--partitions <count>',
      `tasks for each table scan (default: ${PARTITIONS_PER_SERVER} for each server)`,
      parsePartitions,
    )
    .option('--root-cert <file>', "the certificate that vouches for the servers', as a path on Spark's machines")
    .option('--insecure', 'reach servers beyond loopback without checking TLS')
    .addHelpText('after', examples('bitloom spark-config shop.db --servers a:5433,b:5433,c:5433 > bitloom.conf'))
    .action(printConfig);
}
