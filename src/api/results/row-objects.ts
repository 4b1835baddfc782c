import { compileKernel } from '../../core/vectors/array-kernels.js';
import type { RowValue } from '../values/row-values.js';

export type Row = Record<string, RowValue>;

/** Appends `length` rows to `rows`. A name is only ever data: `__proto__` becomes a key like any other. */
export type RowMaker = (names: readonly string[], columns: readonly RowValue[][], length: number, rows: Row[]) => void;

/** A copy of it owns every key already, so no assignment can reach a setter of the prototype. */
function templateFor(names: readonly string[]): Row {
  return Object.fromEntries(names.map((name) => [name, null]));
}

/** Below this many values, compiling a loop costs more than it saves. */
const FEWEST_VALUES_COMPILED = 1024;
/** V8 keeps wider objects as hash tables, which no loop fills faster. */
const MOST_COLUMNS_COMPILED = 127;
const MOST_LOOPS_KEPT = 64;

const loops = new Map<string, RowMaker>();

/** A loop that has met only one list of names stores each value without a look-up. */
export function rowMaker(names: readonly string[], rowCount: number): RowMaker {
  if (rowCount * names.length < FEWEST_VALUES_COMPILED || names.length > MOST_COLUMNS_COMPILED) return makeAnyRows;
  const key = JSON.stringify(names);
  let loop = loops.get(key);
  if (!loop) {
    if (loops.size === MOST_LOOPS_KEPT) loops.clear();
    loop = compileLoop(names);
    loops.set(key, loop);
  }
  return loop;
}

const makeAnyRows: RowMaker = (names, columns, length, rows) => {
  // Making a template costs more than one row does.
  const template = length === 1 && !names.some((name) => name in Object.prototype) ? undefined : templateFor(names);
  for (let at = 0; at < length; at++) {
    const row: Row = template ? { ...template } : {};
    for (let column = 0; column < names.length; column++) row[names[column]] = columns[column][at];
    rows.push(row);
  }
};

function compileLoop(names: readonly string[]): RowMaker {
  const each = (write: (place: number) => string): string => names.map((_, place) => write(place)).join();
  const bind = compileKernel<(template: Row) => RowMaker>(`(template) =>
    ([${each((n) => `name${n}`)}], [${each((n) => `column${n}`)}], length, rows) => {
      for (let at = 0; at < length; at++) {
        const row = { ...template };
        ${each((n) => `row[name${n}] = column${n}[at]`)};
        rows.push(row);
      }
    }`);
  return bind(templateFor(names));
}
