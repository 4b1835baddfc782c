import type { NumberArray, Vector } from '../../core/vector.js';
import type { ColumnId, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import type { CompiledLoop } from './code-writer.js';
import { type Frame, locate } from './frame.js';
import { RowWriter } from './row-writer.js';
import type { Scope } from './scope.js';

/** The loop's name, which profilers show, and up to two parameters. */
export type Signature = readonly [name: string, ...parameters: string[]];

interface Variant {
  readonly loop: CompiledLoop;
  readonly args: unknown[];
  readonly helpers: readonly Kernel[];
}

/**
 * One generated loop over frames. Pages of a column differ in array type and in whether they hold NULLs,
 * so a variant is written for each combination that turns up.
 */
export class Kernel {
  private readonly scope: Scope;
  private readonly columns: readonly ColumnId[];
  private readonly signature: Signature;
  private readonly write: (writer: RowWriter) => void;
  private readonly variants = new Map<string, Variant>();
  private readonly vectors: Vector[] = [];
  private readonly parts: number[] = [];
  private bound: Variant | undefined;

  /** `write` may use any of `exprs`, and the signature's parameters, whose values `run` takes. */
  constructor(scope: Scope, exprs: readonly Expr[], signature: Signature, write: (writer: RowWriter) => void) {
    this.scope = scope;
    this.columns = [...columnsIn(exprs).keys()];
    this.signature = signature;
    this.write = write;
  }

  run(frame: Frame, first?: unknown, second?: unknown): number {
    const { loop, args } = this.bind(frame);
    return loop(args, frame.count, first, second) as number;
  }

  /** For a kernel that works on one row: runs it on the frame that its caller was given. */
  runOnRow(count: number, row: number): unknown {
    const { loop, args } = this.bound as Variant;
    return loop(args, count, row);
  }

  private bind(frame: Frame): Variant {
    const { columns, vectors, parts } = this;
    let shape = frame.parts.length !== 1 ? 'joined' : frame.parts[0].rows ? 'some' : 'all';
    for (let i = 0; i < columns.length; i++) {
      const { part, vector } = locate(frame, columns[i]);
      vectors[i] = vector;
      parts[i] = part;
      shape += String.fromCharCode(part, shapeOf(vector) * 2 + (frame.parts[part].rows ? 1 : 0));
    }
    this.bound = this.variants.get(shape) ?? this.addVariant(shape, frame);
    this.bound.args[0] = frame;
    for (const helper of this.bound.helpers) helper.bind(frame);
    return this.bound;
  }

  private addVariant(shape: string, frame: Frame): Variant {
    const writer = new RowWriter(this.scope, {
      frame,
      columns: this.columns,
      vectors: this.vectors,
      parts: this.parts,
    });
    this.write(writer);
    const variant = {
      loop: writer.compile(this.signature[0], this.signature.slice(1)),
      args: writer.args,
      helpers: writer.helpers,
    };
    this.variants.set(shape, variant);
    return variant;
  }
}

function shapeOf(vector: Vector): number {
  const nulls = vector.nulls ? 1 : 0;
  if (vector.kind === 'bytes') return nulls;
  const array: NumberArray = vector.kind === 'number' ? vector.values : vector.codes;
  return array.BYTES_PER_ELEMENT * 4 + (vector.kind === 'number' ? 0 : 2) + nulls;
}
