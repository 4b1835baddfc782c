import { addExact, type Value } from '../../../core/values/values.js';
import { VectorBuilder } from '../../../core/vectors/vector-builder.js';
import { constantVector } from '../../../core/vectors/vector-ops.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { drawValues, isIdentity } from '../../../table/state/sequences.js';
import type { DefaultMaker } from '../../../table/write/computed-defaults.js';
import { bindingForDefaults, defaultOf } from '../../bind/writes/defaults.js';
import { interpret, type RowFunction } from '../../compile/interpret.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';

const functionOf = (expr: Expr): RowFunction => interpret(expr, functionOf);

/** For one write, all of whose rows share one reading of the clock. */
export function defaultMaker(table: Pick<Table, 'schema' | 'counters'>, timeZone: string | undefined): DefaultMaker {
  const binding = bindingForDefaults(timeZone);
  const valuesOf = (column: ColumnDefinition, count: number): RowFunction | Value => {
    if (isIdentity(column)) {
      const { increment } = column.identity.sequence;
      let next = drawValues(table, column, count);
      return () => {
        const value = next;
        next = addExact(next, increment);
        return value;
      };
    }
    const expr = defaultOf(column, binding);
    return isVolatile(expr) ? functionOf(expr) : functionOf(expr)(0);
  };
  return (column, count) => {
    const values = valuesOf(column, count);
    if (typeof values !== 'function') return constantVector(values, column.type, count);
    const builder = new VectorBuilder(column.type, count);
    for (let row = 0; row < count; row++) builder.push(values(row));
    return builder.finish();
  };
}
