import type { Field } from '../../../core/values/types.js';
import type { Value } from '../../../core/values/values.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { batchOf, VectorBuilder } from '../../../core/vectors/vector-builder.js';
import type { Expr } from '../../expr/expr.js';
import { ONE_ROW, project } from '../../logical/nodes.js';
import type { Expression } from '../../parse/ast.js';
import { errorAt, placed } from '../../parse/errors.js';
import { type Attachment, attachAll } from '../attachments.js';
import type { Binding, BoundQuery } from '../binding.js';
import { cast, evaluateIfCheap, isClosed, unifiedType } from '../scalar/coercion.js';
import { bindOperand } from '../scalar/expressions.js';
import { Scope, type Surroundings } from '../scope.js';
import { unionAll } from './set-operations.js';

export interface BoundRow {
  readonly cells: readonly Expr[];
  readonly attachments: readonly Attachment[];
}

export function bindValues(rows: readonly (readonly Expression[])[], surroundings: Surroundings): BoundQuery {
  const scope = new Scope(surroundings, 'VALUES');
  const operands = rows.map((row) => {
    checkRowLength(row, rows[0].length);
    return { cells: row.map((node) => bindOperand(node, scope)), attachments: scope.takeAttachments() };
  });
  const fields = rows[0].map((_, i) => ({
    name: `column${i + 1}`,
    type: unifiedType(
      operands.map(({ cells }) => cells[i]),
      'VALUES',
    ),
  }));
  const typed = (row: number): BoundRow => ({
    cells: operands[row].cells.map((cell, i) => settled(rows[row][i], () => cast(cell, fields[i].type))),
    attachments: operands[row].attachments,
  });
  return rowsQuery(rows.length, typed, fields, surroundings.binding);
}

export function checkRowLength(row: readonly Expression[], length: number): void {
  if (row.length !== length) throw errorAt(row[0], 'syntax', 'the rows of VALUES must all have the same length');
}

/** Converts one cell, and evaluates it if it reads no column and is cheap. Errors point at the cell. */
export function settled(node: Expression, convert: () => Expr): Expr {
  try {
    const expr = convert();
    return expr.kind !== 'constant' && isClosed(expr) ? evaluateIfCheap(expr) : expr;
  } catch (error) {
    throw placed(error, node);
  }
}

/**
 * Ready rows if every cell is a constant. Otherwise each row that has a subquery is a query of its own. Rows are bound
 * one at a time, since a bound cell is many times the size of its value.
 */
export function rowsQuery(
  count: number,
  bindRow: (row: number) => BoundRow,
  fields: readonly Field[],
  binding: Binding,
): BoundQuery {
  const parts: BoundQuery[] = [];
  let ready: VectorBuilder[] | undefined;
  let length = 0;
  const flush = (): void => {
    if (ready) parts.push(batchQuery({ length, columns: ready.map((column) => column.finish()) }, fields, binding));
    ready = undefined;
    length = 0;
  };
  for (let row = 0; row < count; row++) {
    const { cells, attachments } = bindRow(row);
    if (cells.every((cell) => cell.kind === 'constant')) {
      ready ??= fields.map(({ type }) => new VectorBuilder(type, Math.min(count, 8)));
      for (let i = 0; i < cells.length; i++) ready[i].push(cells[i].value);
      length++;
    } else {
      flush();
      const outputs = cells.map((expr, i) => ({ column: binding.newColumn(fields[i].name, expr.type), expr }));
      parts.push({
        columns: outputs.map(({ column }) => column),
        build: () => project(attachAll(ONE_ROW, attachments), outputs),
      });
    }
  }
  flush();
  return parts.length === 1
    ? parts[0]
    : unionAll(
        parts,
        fields.map(({ type }) => type),
        binding,
      );
}

export function readyRows(rows: readonly (readonly Value[])[], fields: readonly Field[], binding: Binding): BoundQuery {
  return batchQuery(
    batchOf(
      rows,
      fields.map(({ type }) => type),
    ),
    fields,
    binding,
  );
}

export function batchQuery(batch: Batch, fields: readonly Field[], binding: Binding): BoundQuery {
  const columns = fields.map(({ name, type }, i) => binding.newColumn(name, type, !batch.columns[i].nulls));
  return { columns, build: () => ({ kind: 'values', inputs: [], columns, batch }) };
}
