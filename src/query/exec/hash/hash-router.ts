import { isString } from '../../../core/values/types.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { callKernel, filled, updated } from '../../../core/wasm/arrays.js';
import { Kernel } from '../../../core/wasm/kernel.js';
import { forRange, local, store } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { writeExpr, writeHeld } from '../../compile/expressions/write-expr.js';
import { writeHash } from '../../compile/expressions/write-hash.js';
import type { Frame } from '../../compile/frame.js';
import { Loop } from '../../compile/loops/loop.js';
import { wordAt } from '../../compile/loops/loop-writer.js';
import { anyFlag, orIfNull } from '../../compile/loops/operand.js';
import type { LayoutScope } from '../../compile/scope.js';
import type { Expr } from '../../expr/expr.js';

/** A part's number fits in a byte. */
export const MAX_PARTS = 256;

export interface RoutedKey {
  readonly expr: Expr;
  /** If not, a row with a NULL here equals no other, and may go anywhere. */
  readonly nullsMatch: boolean;
  /** Hashes the key's table-wide code in place of its value. All the routed rows must then come from one pipeline. */
  readonly byCode?: boolean;
}

/** Rows by part. Those of part p end at `ends[p]`, and rows with equal keys keep their order. */
export interface Route {
  readonly rows: Int32Array;
  readonly ends: Int32Array;
}

/** Divides rows into parts, so that those with equal keys share one. Another `seed` divides the keys differently. */
export class HashRouter {
  private readonly parts: number;
  private readonly loop: Loop;

  constructor(scope: LayoutScope, keys: readonly RoutedKey[], parts: number, seed: number) {
    this.parts = parts;
    const exprs = keys.map(({ expr }) => expr);
    this.loop = new Loop('assignParts', scope, exprs, (writer, out, counts) =>
      writer.forEachRow((row) => {
        const values = keys.map(({ expr, byCode }) => ({
          operand: (byCode ? writeHeld : writeExpr)(writer, expr),
          isText: isString(expr.type),
        }));
        const isAlone = anyFlag(values.map(({ operand }, i) => (keys[i].nullsMatch ? null : operand.isNull)));
        const hash = orIfNull(isAlone, row, writeHash(values));
        // Tables index by a hash's top bits, so parts take theirs after mixing it again.
        const part = local(
          remix(remix(hash.add(writer.i32(seed))))
            .shr(16)
            .mul(writer.i32(parts))
            .shr(16),
        );
        store.u8(out.add(row), part);
        store.i32(wordAt(counts, part), load.i32(wordAt(counts, part)).add(1));
      }),
    );
  }

  /** The rows are places in the frame. */
  route(frame: Frame, allocate: Allocate): Route {
    const assigned = allocate<Uint8Array>(Uint8Array, frame.count);
    const ends = allocate<Int32Array>(Int32Array, this.parts).fill(0);
    const rows = allocate<Int32Array>(Int32Array, frame.count);
    this.loop.run(frame, filled(assigned), updated(ends));
    callKernel(dealRows, assigned, frame.count, updated(ends), this.parts, filled(rows));
    return { rows, ends };
  }
}

function remix(hash: I32): I32 {
  const held = local(hash);
  return held.xor(held.shr(16)).mul(0x85eb_ca6b);
}

/** A counting sort. `places` comes in as each part's count, and goes out as its end. */
const dealRows = new Kernel(
  'dealRows',
  ['i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (assigned, count, places, parts, rows) => {
    const start = local(0);
    forRange(0, parts, 1, (part) => {
      const size = local(load.i32(wordAt(places, part)));
      store.i32(wordAt(places, part), start);
      start.set(start.add(size));
    });
    forRange(0, count, 1, (row) => {
      const next = local(wordAt(places, load.u8(assigned.add(row))));
      const place = local(load.i32(next));
      store.i32(wordAt(rows, place), row);
      store.i32(next, place.add(1));
    });
  },
);
