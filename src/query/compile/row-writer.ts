import { isFloat, type SqlType } from '../../core/types.js';
import type { BytesVector, DictionaryVector, Vector } from '../../core/vector.js';
import type { ColumnId } from '../expr/expr.js';
import { CodeWriter } from './code-writer.js';
import type { Frame } from './frame.js';
import type { Kernel } from './kernel.js';
import { isNarrow, type Layout } from './layout.js';
import { type BytesOperand, NEVER, type Operand, orIfNull, type Source, span } from './operand.js';
import { ScalarBytes } from './runtime.js';
import type { Scope } from './scope.js';

/** The first frame of its shape. The kernel refills `vectors` for each later one. */
export interface Sample {
  readonly frame: Frame;
  readonly columns: readonly ColumnId[];
  readonly vectors: readonly Vector[];
  readonly parts: readonly number[];
}

/** Writes code that works on row `i` of a frame: reads its columns, and converts between the forms of a value. */
export class RowWriter extends CodeWriter {
  readonly scope: Scope;
  /** The frame that the loop is running on. */
  readonly frame: Source;
  /** Kernels that the code calls for single rows, and that must be bound to the same frame. */
  readonly helpers: Kernel[] = [];
  private readonly sample: Sample;
  private readonly vectors: Source;
  private readonly hoisted = new Map<Source, Source>();
  /** Columns and row numbers already read in an enclosing block. */
  private columnsRead = new Map<ColumnId, Operand>();
  private rowsRead = new Map<number, Source>();

  constructor(scope: Scope, sample: Sample) {
    super();
    this.scope = scope;
    this.sample = sample;
    this.frame = this.argument('frame', sample.frame);
    this.vectors = this.argument('vectors', sample.vectors);
  }

  override block(head: Source, writeBody: () => void): void {
    const { columnsRead, rowsRead } = this;
    this.columnsRead = new Map(columnsRead);
    this.rowsRead = new Map(rowsRead);
    super.block(head, writeBody);
    this.columnsRead = columnsRead;
    this.rowsRead = rowsRead;
  }

  override hoist(hint: string, value: Source): Source {
    const name = this.hoisted.get(value) ?? super.hoist(hint, value);
    this.hoisted.set(value, name);
    return name;
  }

  forEachRow(writeBody: () => void, from: Source = '0'): void {
    this.block(`for (let i = ${from}; i < count; )`, () => this.unrolled(writeBody, 'if (++i === count) break;'));
  }

  /** The current row's number in a part's source. */
  rowIn(part: number): Source {
    if (!this.sample.frame.parts[part].rows) return 'i';
    const row =
      this.rowsRead.get(part) ?? this.constant('row', `${this.hoist('rows', `${this.frame}.parts[${part}].rows`)}[i]`);
    this.rowsRead.set(part, row);
    return row;
  }

  /** What to list for `keepRows` to keep the current row. */
  keptRow(): Source {
    return this.sample.frame.parts.length === 1 ? this.rowIn(0) : 'i';
  }

  column(id: ColumnId): Operand {
    let operand = this.columnsRead.get(id);
    if (!operand) {
      const { columns, vectors, parts } = this.sample;
      const slot = columns.indexOf(id);
      operand = this.read(this.hoist('column', `${this.vectors}[${slot}]`), vectors[slot], this.rowIn(parts[slot]));
      this.columnsRead.set(id, operand);
    }
    return operand;
  }

  /** Reads from a vector that is the same for every frame. */
  element(vector: Vector, row: Source): Operand {
    return this.read(this.argument('table', vector), vector, row);
  }

  /** The `Scalar` that an operand stands for. Arbitrary if it is NULL. */
  asScalar(operand: Operand, type: SqlType): Source {
    if (operand.form === 'test') return `(+${operand.value})`;
    if (operand.form !== 'bytes') return operand.value;
    return this.constant('value', `${type.kind === 'text' ? 'decodeText' : 'readWide'}(${span(operand)})`);
  }

  /** A float, a safe integer or a dictionary code: whichever the layout promises. */
  asNumber(operand: Operand, layout: Layout): Source {
    if (layout.dictionary && operand.form === 'bytes' && operand.entry) return operand.entry.index;
    if (layout.dictionary || !(isNarrow(layout) || isFloat(layout.type))) throw new Error('the value is not a number');
    return this.asScalar(operand, layout.type);
  }

  asTest(operand: Operand, type: SqlType): Source {
    return operand.form === 'test' ? operand.value : `(${this.asScalar(operand, type)} === 1)`;
  }

  asBytes(operand: Operand): BytesOperand {
    if (operand.form === 'bytes') return operand;
    const { isNull } = operand;
    const buffer = this.argument('buffer', new ScalarBytes());
    const value = operand.form === 'test' ? `+${operand.value}` : operand.value;
    const end = this.constant('end', orIfNull(isNull, '0', `${buffer}.encode(${value})`));
    return {
      form: 'bytes',
      isNull,
      bytes: this.constant('bytes', `${buffer}.bytes`),
      view: () => `${buffer}.view`,
      start: '0',
      end,
    };
  }

  private read(vector: Source, sample: Vector, row: Source): Operand {
    const isNull = sample.nulls
      ? this.constant('isNull', `${this.hoist('nulls', `${vector}.nulls`)}[${row}] !== 0`)
      : NEVER;
    switch (sample.kind) {
      case 'number': {
        const values = this.hoist('values', `${vector}.values /* ${sample.values.constructor.name} */`);
        return { form: 'number', isNull, value: this.constant('value', `${values}[${row}]`) };
      }
      case 'bytes':
        return this.entryOf(vector, row, isNull, false);
      case 'dictionary': {
        const codes = this.hoist('codes', `${vector}.codes /* ${sample.codes.constructor.name} */`);
        const code = this.constant('code', `${codes}[${row}]`);
        const dictionary = `${this.argument('readableDictionary', readableDictionary)}(${vector})`;
        return this.entryOf(this.hoist('dictionary', dictionary), code, isNull, true);
      }
    }
  }

  private entryOf(vector: Source, index: Source, isNull: Source, isDictionary: boolean): BytesOperand {
    const offsets = this.hoist('offsets', `${vector}.offsets`);
    const bytes = this.hoist('bytes', `${vector}.bytes`);
    const entry = { vector, index, isDictionary };
    return {
      form: 'bytes',
      isNull,
      bytes,
      view: () => this.hoist('view', `dataViewOf(${bytes})`),
      start: `${offsets}[${index}]`,
      end: `${offsets}[${index} + 1]`,
      entry,
    };
  }
}

const ONE_BLANK_ENTRY: BytesVector = {
  kind: 'bytes',
  length: 1,
  nulls: null,
  offsets: new Int32Array(2),
  bytes: new Uint8Array(0),
};

/**
 * Loops read a NULL row's value like any other and then ignore it, which spares them a branch. So its code needs an
 * entry to read, even in a column of nothing but NULLs, whose own dictionary is empty.
 */
function readableDictionary({ dictionary }: DictionaryVector): BytesVector {
  return dictionary.length > 0 ? dictionary : ONE_BLANK_ENTRY;
}
