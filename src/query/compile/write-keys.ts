import { isFloat } from '../../core/types.js';
import type { BytesVector } from '../../core/vector.js';
import { rememberLast } from '../functions/function.js';
import { HASH_MULTIPLIER, hashBytes } from './hashing.js';
import { fitsInt32, isNarrow, type Layout } from './layout.js';
import { type BytesOperand, type Operand, orIfNull, type Source, span } from './operand.js';
import type { RowWriter } from './row-writer.js';

export interface Key {
  readonly operand: Operand;
  readonly layout: Layout;
}

/** A hash of the keys' values, whatever form they are held in. Its top bits are the best mixed. */
export function writeHash(writer: RowWriter, keys: readonly Key[]): Source {
  let hash: Source | undefined;
  for (const key of keys) {
    const own = orIfNull(key.operand.isNull, '-1', writeValueHash(writer, key));
    hash = writer.constant(
      'hash',
      `Math.imul(${hash ? `(${hash} << 5 | ${hash} >>> 27) ^ ` : ''}${own}, ${HASH_MULTIPLIER})`,
    );
  }
  return hash ?? '0';
}

function writeValueHash(writer: RowWriter, { operand, layout }: Key): Source {
  const { type } = layout;
  if (type.kind === 'text') return writeTextHash(writer, writer.asBytes(operand));
  if (isFloat(type)) return `hashFloat(${writer.asScalar(operand, type)})`;
  if (!isNarrow(layout) && operand.form !== 'number') return `hashWide(${span(writer.asBytes(operand))})`;
  const value = writer.asScalar(operand, type);
  return fitsInt32(layout) ? value : `hashNumber(${value})`;
}

function writeTextHash(writer: RowWriter, text: BytesOperand): Source {
  if (!text.entry?.isDictionary) return `hashBytes(${span(text)})`;
  const hashesOf = rememberLast(({ length, bytes, offsets }: BytesVector) =>
    new Int32Array(length).map((_, i) => hashBytes(bytes, offsets[i], offsets[i + 1])),
  );
  return `${writer.hoist('hashes', `${writer.argument('hashesOf', hashesOf)}(${text.entry.vector})`)}[${text.entry.index}]`;
}
