import { outOfRange, rangeCheck } from '../../../core/values/cast.js';
import { BIGINT, DOUBLE, decimal, isFloat, type SqlType, scaleOf } from '../../../core/values/types.js';
import { exact, powerOfTen } from '../../../core/values/values.js';
import type { Vector } from '../../../core/vectors/vector.js';
import { VectorBuilder } from '../../../core/vectors/vector-builder.js';
import { type Allocate, concatVectors } from '../../../core/vectors/vector-ops.js';
import { local } from '../../../core/wasm/statements.js';
import { type I32, load } from '../../../core/wasm/values.js';
import { checkFloat } from '../../compile/expressions/write-arithmetic.js';
import { type Frame, frameOfPlaces, frameOfRows } from '../../compile/frame.js';
import { boundedLayout, type Layout, layoutOfType, layoutOfVector } from '../../compile/layout.js';
import { type LoopWriter, wordAt } from '../../compile/loops/loop-writer.js';
import { type Flag, type LoopOperand, unlessNull } from '../../compile/loops/operand.js';
import { VectorLoop } from '../../compile/loops/vector-loop.js';
import { Projector } from '../../compile/projector.js';
import { LayoutScope, scopeOfPlaces } from '../../compile/scope.js';
import type { Expr } from '../../expr/expr.js';
import { column, constant } from '../../expr/trees.js';
import { keysOfSlots } from '../key-slots.js';
import { type Relation, relationOf } from '../relation.js';
import { type AggregateResultFormat, FIELD_BYTES, type FieldForm, type State } from './group-format.js';
import type { PartialGroups } from './group-table.js';
import { fieldsAt } from './record-fields.js';
import { spanInRecord } from './write-group-keys.js';
import { readMoment } from './write-moments.js';
import { initialWord } from './write-states.js';

/** The keys and the results of the first `count` of a table's `groups`, or of all its groups if that is null. */
export function groupResults(
  table: PartialGroups,
  groups: Int32Array | null,
  count: number,
  allocate: Allocate,
): Relation {
  const reader = new GroupReader(table, frameOfRows(count, groups), allocate);
  const { keyLayouts, results } = table.format;
  const values = results.map((result) => reader.result(result));
  const layouts = [...keyLayouts, ...values.map((vector, i) => layoutOfVector(vector, results[i].type))];
  return relationOf([{ length: count, columns: [...reader.keys(), ...values] }], layouts);
}

const COUNTS = boundedLayout(BIGINT, false, 0, Number.MAX_SAFE_INTEGER);
const PAST_64_BITS = Symbol('past 64 bits');
/** Holds any sum, and any count times a power of ten. */
const UNBOUNDED = decimal(76, 0);

class GroupReader {
  private readonly table: PartialGroups;
  private readonly frame: Frame;
  private readonly allocate: Allocate;

  constructor(table: PartialGroups, frame: Frame, allocate: Allocate) {
    this.table = table;
    this.frame = frame;
    this.allocate = allocate;
  }

  keys(): Vector[] {
    const { format, hashes } = this.table;
    const slotted = keysOfSlots(
      this.frame,
      (writer) =>
        format.directSlots
          ? load.i32AsI64(wordAt(writer.array(hashes), writer.rowIn(0)))
          : load.i64(this.recordOf(writer)),
      format.slotted.map((key) => format.keyLayouts[key]),
      this.allocate,
    );
    const keys: Vector[] = [];
    for (const [i, key] of format.slotted.entries()) keys[key] = slotted[i];
    for (const { key, layout, form, at, nullAt } of format.keys)
      keys[key] = this.read(layout, (_, record) =>
        fieldOf(form, record, at, nullAt < 0 ? null : load.i32(record, nullAt)),
      );
    return keys;
  }

  result(result: AggregateResultFormat): Vector {
    const { state, count, name, type, mayBeEmpty } = result;
    const nullable = count !== null;
    switch (state.kind) {
      case 'count':
        return this.counts(state);
      case 'min':
      case 'max':
        return this.read({ ...(result.argument as Layout), nullable: mayBeEmpty }, (_, record) => {
          const isUntouched = mayBeEmpty && !count ? local(load.i64(record, state.at).eq(initialWord(state))) : null;
          return fieldOf(state.form, record, state.at, isUntouched ?? isEmpty(record, count));
        });
      case 'floatSum':
        return this.read(layoutOfType(type, nullable), (writer, record) => {
          const isNull = isEmpty(record, count);
          const sum = load.f64(record, state.at);
          const value = local(name === 'avg' && count ? sum.div(load.i64(record, count.at).toF64()) : sum);
          if (type.kind !== 'real') return { form: 'float', isNull, value };
          checkFloat(writer, value.fround(), [value], type, isNull);
          return { form: 'float', isNull, value: value.fround() };
        });
      case 'sum':
        return isFloat(type) ? this.averages(result, state.words) : this.sums(result, state.words, type);
      case 'bit_and':
      case 'bit_or':
      case 'bit_xor':
        return this.read(layoutOfType(type, nullable), (_, record) =>
          fieldOf('integer', record, state.at, isEmpty(record, count)),
        );
      case 'moments':
      case 'comoments':
        return this.spreads(result);
    }
  }

  private counts({ at }: State): Vector {
    return this.read(COUNTS, (_, record) => fieldOf('integer', record, at, null));
  }

  private sums({ state: { at }, count }: AggregateResultFormat, words: number, type: SqlType): Vector {
    try {
      return this.read(layoutOfType(BIGINT, count !== null), (writer, record) => {
        for (let word = 1; word < words; word++)
          writer.failIf(
            load.i64(record, at + word * FIELD_BYTES).ne(load.i64(record, at).shrS(63)),
            () => PAST_64_BITS,
          );
        return fieldOf('integer', record, at, isEmpty(record, count));
      });
    } catch (error) {
      if (error !== PAST_64_BITS) throw error;
      return this.wideSums(at, words, count, type);
    }
  }

  private wideSums(at: number, words: number, count: State | null, type: SqlType): Vector {
    const { records, format } = this.table;
    const fields = new BigUint64Array(records.buffer, records.byteOffset, records.length);
    const builder = new VectorBuilder(type, this.frame.count);
    const check = rangeCheck(type);
    for (let row = 0; row < this.frame.count; row++) {
      const record = (this.frame.parts[0].rows?.[row] ?? row) * format.stride;
      let sum = 0n;
      for (let word = words - 1; word >= 0; word--) sum = (sum << 64n) | fields[(record + at) / FIELD_BYTES + word];
      const isNull = count && fields[(record + count.at) / FIELD_BYTES] === 0n;
      builder.push(isNull ? null : check(exact(BigInt.asIntN(64 * words, sum))));
    }
    return concatVectors([builder.finish()], type, this.allocate);
  }

  /** Each average is the exact quotient of its sum and count, rounded once. */
  private averages(result: AggregateResultFormat, words: number): Vector {
    const columns = [this.sums(result, words, UNBOUNDED), this.counts(result.count as State)];
    const [sum, count] = [column(0, 'sum', UNBOUNDED), column(1, 'count', UNBOUNDED)];
    const unit = constant(powerOfTen(scaleOf((result.argument as Layout).type)), UNBOUNDED);
    const divisor: Expr = { kind: 'arithmetic', operator: '*', type: UNBOUNDED, args: [count, unit] };
    const average: Expr = { kind: 'arithmetic', operator: '/', type: DOUBLE, args: [sum, divisor] };
    const scope = scopeOfPlaces(columns.map((vector) => layoutOfVector(vector, UNBOUNDED)));
    return new Projector(scope, average).apply(frameOfPlaces({ length: this.frame.count, columns }), this.allocate);
  }

  private spreads({ name, state: { at, paired }, side = 0 }: AggregateResultFormat): Vector {
    return this.read(layoutOfType(DOUBLE, true), (writer, record) => {
      const { count, product } = readMoment(fieldsAt(record), at, paired ? 2 : 1, side);
      const degrees = local(count.sub(name.endsWith('_samp') ? 1 : 0));
      const isNull = degrees.le(0);
      const variance = local(product.div(degrees));
      // An infinite input gives NaN, so this comes only of overflow.
      writer.failIf(unlessNull(isNull, variance.abs().eq(Infinity)), () => outOfRange(DOUBLE));
      return { form: 'float', isNull, value: name.startsWith('stddev') ? variance.sqrt() : variance };
    });
  }

  private read(layout: Layout, write: (writer: LoopWriter, record: I32) => LoopOperand): Vector {
    const loop = new VectorLoop('readGroups', new LayoutScope(), [], layout, (writer) =>
      write(writer, this.recordOf(writer)),
    );
    return loop.apply(this.frame, this.allocate);
  }

  private recordOf(writer: LoopWriter): I32 {
    const { records, format } = this.table;
    return local(writer.array(records).add(writer.rowIn(0).mul(writer.i32(format.stride))));
  }
}

function isEmpty(record: I32, count: State | null): Flag {
  return count && local(load.i64(record, count.at).eq(0));
}

function fieldOf(form: FieldForm, record: I32, at: number, isNull: Flag): LoopOperand {
  if (form === 'bytes') return { form, isNull, span: () => spanInRecord(record, at) };
  return form === 'float'
    ? { form, isNull, value: load.f64(record, at) }
    : { form, isNull, value: load.i64(record, at) };
}
