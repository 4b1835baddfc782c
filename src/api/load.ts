import { tpchTable } from '../../fixtures/tpch/schema.js';
import { parse } from '../query/parse/parse.js';
import type { Connection } from '../query/statements/connection.js';
import { columnSpec, tableSpec } from '../query/statements/specs.js';
import { loadTable } from '../table/load/load-table.js';
import type { LoadOptions, LoadResult, LoadSource, StandardSchemas } from '../table/load/options.js';
import { invalid, isPlainObject } from './arguments.js';

export function load(
  connection: Connection,
  table: string,
  source: LoadSource,
  options: LoadOptions,
): Promise<LoadResult> {
  if (!isPlainObject(options)) throw invalid('the options of load must be an object');
  return connection.writeInBulk({ options }, ({ catalog, store, call }, transaction) => {
    if (catalog.has({ name: table })) catalog.table({ name: table });
    else connection.requireNoTransaction('a load that creates its table');
    return loadTable({ store, transaction, standardSchemas }, table, source, { ...options, signal: call.signal });
  });
}

const standardSchemas: StandardSchemas = (name) => {
  const standard = tpchTable(name);
  const [create] = standard ? parse(`CREATE TABLE standard ${standard.definition}`) : [];
  return create?.kind === 'createTable' ? tableSpec(create, create.columns.map(columnSpec)) : undefined;
};
