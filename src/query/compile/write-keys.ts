import { isFloat } from '../../core/types.js';
import { HASH_MULTIPLIER } from './hashing.js';
import { fitsInt32, isNarrow, type Layout } from './layout.js';
import { type BytesOperand, type Operand, orIfNull, type Source, viewSpan } from './operand.js';
import { entryMemo } from './per-entry.js';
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
  if (!isNarrow(layout) && operand.form !== 'number') {
    const wide = writer.asBytes(operand);
    return `hashWide(${wide.bytes}, ${viewSpan(wide)})`;
  }
  const value = writer.asScalar(operand, type);
  return fitsInt32(layout) ? value : `hashNumber(${value})`;
}

function writeTextHash(writer: RowWriter, text: BytesOperand): Source {
  const hash = `hashBytes(${viewSpan(text)})`;
  const known = entryMemo(writer, text);
  return known ? `(${known} || (${known} = ${hash}))` : hash;
}
