import type { Allocate } from '../../../core/vector-ops.js';
import { frameOfPlaces } from '../../compile/frame.js';
import { shiftFor } from '../../compile/hashing.js';
import { Kernel } from '../../compile/kernel.js';
import { anyOf, type Source } from '../../compile/operand.js';
import type { RowWriter } from '../../compile/row-writer.js';
import { scopeOfPlaces } from '../../compile/scope.js';
import { writeComparison, writeNotDistinct } from '../../compile/write-compare.js';
import { writeExpr } from '../../compile/write-expr.js';
import { type Key, writeHash } from '../../compile/write-keys.js';
import type { Expr } from '../../expr/expr.js';
import { column } from '../../expr/trees.js';
import type { SearchedTable } from '../hash/key-search.js';
import {
  MIN_PREFETCHED_KEYS,
  PREFETCH_ROWS,
  prefetchBytes,
  prefetchField,
  prefetchHomes,
  prefetchSlots,
} from '../hash/prefetch.js';
import type { JoinTable } from './join-table.js';

const SLOTS_PER_ROW = 3;

/** A hashed filter has at least this many bits a row, so about one in this many strangers passes it. */
const HASHED_BITS_PER_ROW = 16;

type Rows = Pick<JoinTable, 'length' | 'columns' | 'layouts' | 'keys'>;

/** True if a NULL among the keys rules out any match. */
function cannotMatch({ keys }: Rows, values: readonly Key[]): Source {
  return anyOf(values.filter((_, i) => !keys[i].nullsMatch).map(({ operand }) => operand.isNull));
}

/**
 * Searches by open addressing. Leaves `slot` at the keys' chain, or at an empty slot, and `head` at the chain's first
 * entry, or 0. A slot's bits above the entry hold the rest of the hash, `tag`, so other keys' rows are never read.
 */
function writeSearch(writer: RowWriter, table: Rows, heads: Int32Array, hash: Source, values: readonly Key[]): void {
  const slots = writer.argument('heads', heads);
  const mask = writer.argument('mask', heads.length - 1);
  const shift = writer.argument('shift', shiftFor(heads.length));
  writer.line(`const tag = ${hash} << -${shift};`);
  writer.line(`let slot = ${hash} >>> ${shift};`);
  writer.block(`for (; (head = ${slots}[slot]) !== 0; slot = (slot + 1) & ${mask})`, () => {
    writer.line(`if ((head ^= tag) >>> 0 > ${mask}) continue;`);
    const tests = table.keys.map(({ column, nullsMatch }, i) => {
      const { operand, layout } = values[i];
      const held = writer.element(table.columns[column], '(head - 1)');
      return nullsMatch
        ? writeNotDistinct(writer, operand, held, layout.type)
        : writeComparison(writer, '=', operand, held, layout.type);
    });
    writer.line(`if (${tests.join(' && ') || 'true'}) break;`);
  });
}

/** A search that gives the first entry of each row's chain, or 0. */
export function searchedChains(table: Rows, heads: Int32Array, keys: readonly Expr[]): SearchedTable {
  const vectors = table.keys.map(({ column }) => table.columns[column]);
  return {
    takesEntries: true,
    isLarge: () => table.length >= MIN_PREFETCHED_KEYS,
    prefetch(hashes, start, end) {
      const count = prefetchSlots(heads, hashes, start, end);
      for (const vector of vectors) {
        if (vector.kind !== 'bytes') prefetchField(vector.kind === 'number' ? vector.values : vector.codes, count);
        else {
          prefetchField(vector.offsets, count);
          prefetchBytes(vector.bytes, count);
        }
      }
    },
    writeKeys(writer) {
      const values = keys.map((key): Key => {
        const operand = writeExpr(writer, key);
        return {
          operand: key.type.kind === 'text' ? writer.asBytes(operand) : operand,
          layout: writer.scope.layoutOf(key),
        };
      });
      return {
        writeHash: () => writeHash(writer, values),
        writeSearch(hash) {
          writer.line('let head = 0;');
          writer.block(`if (!${cannotMatch(table, values)})`, () => writeSearch(writer, table, heads, hash, values));
          return 'head';
        },
      };
    },
  };
}

export function hashedChains(
  table: Rows,
  withBits: boolean,
  allocate: Allocate,
): Pick<JoinTable, 'chains' | 'hashBits' | 'rowsPerKey'> {
  const { length, keys, layouts } = table;
  const heads = allocate(Int32Array, 2 ** (32 - shiftFor(SLOTS_PER_ROW * length))).fill(0);
  const next = allocate(Int32Array, length);
  const shift = shiftFor(HASHED_BITS_PER_ROW * length);
  const hashBits = withBits ? { shift, words: allocate(Int32Array, 2 ** (27 - shift)).fill(0) } : null;
  const exprs = keys.map((key) => column(key.column, 'key', layouts[key.column].type));
  const scope = scopeOfPlaces(layouts);
  const frame = frameOfPlaces(table);
  const writeKeys = (writer: RowWriter): Key[] =>
    exprs.map(({ id }) => ({ operand: writer.column(id), layout: layouts[id] }));
  // Until a row is linked, its place in `next` holds its hash.
  new Kernel(scope, exprs, ['hashRows', 'out'], (writer) =>
    writer.forEachRow(() => writer.line(`out[i] = ${writeHash(writer, writeKeys(writer))};`)),
  ).run(frame, next);
  if (hashBits) setHashBits(next, hashBits);
  const link = new Kernel(scope, exprs, ['linkChains', 'heads', 'next'], (writer) => {
    writer.line('let repeats = 0, head = 0;');
    // Going backwards leaves each chain in row order.
    writer.block('for (let i = count - 1; i >= 0; i--)', () => {
      if (length >= MIN_PREFETCHED_KEYS) {
        const prefetch = `${writer.argument('prefetch', prefetchHomes)}(heads, next, i - ${PREFETCH_ROWS - 1}, i + 1)`;
        writer.line(`if ((~i & ${PREFETCH_ROWS - 1}) === 0) ${prefetch};`);
      }
      const values = writeKeys(writer);
      writer.line(`if (${cannotMatch(table, values)}) continue;`);
      writeSearch(writer, table, heads, writer.constant('hash', 'next[i]'), values);
      writer.line('repeats += +((next[i] = head) !== 0);');
      writer.line('heads[slot] = (i + 1) | tag;');
    });
    writer.line('return repeats;');
  });
  const repeats = link.run(frame, heads, next);
  return {
    chains: { kind: 'hashed', heads, next: repeats > 0 ? next : null },
    hashBits,
    rowsPerKey: length / (length - repeats) || 1,
  };
}

function setHashBits(hashes: Int32Array, { words, shift }: NonNullable<JoinTable['hashBits']>): void {
  for (let row = 0; row < hashes.length; row++) {
    const bit = hashes[row] >>> shift;
    words[bit >>> 5] |= 1 << bit;
  }
}
