import { tpchTable } from '../../fixtures/tpch/schema.js';
import { UTC } from '../core/values/time-zones.js';
import { parse } from '../query/parse/parse.js';
import { defaultMaker } from '../query/statements/rows/default-maker.js';
import { columnSpec, tableSpec } from '../query/statements/schema/specs.js';
import type { Connection } from '../query/statements/session/connection.js';
import { tableNamed } from '../query/statements/syntax.js';
import { loadTable } from '../table/load/load-table.js';
import type { LoadOptions, LoadSource, StandardSchemas, TableLoadResult } from '../table/load/options.js';
import { invalid, isPlainObject } from './arguments.js';
import { type Column, columnsOf } from './results/result.js';

export interface LoadResult extends Omit<TableLoadResult, 'columns'> {
  readonly columns: readonly Column[];
}

export function load(
  connection: Connection,
  table: string,
  source: LoadSource,
  options: LoadOptions,
): Promise<LoadResult> {
  if (!isPlainObject(options)) throw invalid('the options of load must be an object');
  return connection.writeInBulk(
    { options, target: { kind: 'call', table: { name: table } } },
    async ({ catalog, store, call }, transaction) => {
      const given = tableNamed(table);
      const existing = catalog.has(given) ? catalog.table(given).schema : undefined;
      const scope = { store, transaction, standardSchemas, defaultMaker, timeZone: call.settings.get('timezone') };
      const result = await loadTable(scope, existing ?? catalog.newName(given), source, {
        ...options,
        signal: call.signal,
      });
      return { ...result, columns: columnsOf(result.columns) };
    },
  );
}

const standardSchemas: StandardSchemas = (name) => {
  const standard = tpchTable(name);
  const [create] = standard ? parse(`CREATE TABLE standard ${standard.definition}`) : [];
  return create?.kind === 'createTable'
    ? tableSpec(
        create,
        create.columns.map((column) => columnSpec(column, UTC.name)),
      )
    : undefined;
};
