import { writeEqualBytes } from '../../../core/wasm/byte-kernels.js';
import { local, store } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load, select } from '../../../core/wasm/values.js';
import { writeHeld } from '../../compile/expressions/write-expr.js';
import { canonicalBits, writeHash } from '../../compile/expressions/write-hash.js';
import type { LoopWriter } from '../../compile/loops/loop-writer.js';
import { asFloat, asInteger, type ByteSpan, orIfNull, valueOfFlag } from '../../compile/loops/operand.js';
import type { Expr } from '../../expr/expr.js';
import type { Prefetch } from '../hash/slots.js';
import { writeSlot } from '../key-slots.js';
import type { GroupFormat } from './group-format.js';
import type { TableView } from './group-table.js';

/** What one field of a hashed table's keys holds. Groups are the same if all their fields are. */
export type KeyPart = { readonly at: number } & ({ readonly word: I64 } | { readonly span: ByteSpan });

/** The current row's keys. */
export function writeKeyParts(writer: LoopWriter, { slotted, keys }: GroupFormat, exprs: readonly Expr[]): KeyPart[] {
  const slottedExprs = slotted.map((key) => exprs[key]);
  const parts: KeyPart[] = slotted.length > 0 ? [{ at: 0, word: writeSlot(writer, slottedExprs) }] : [];
  for (const { key, form, at, nullAt } of keys) {
    const operand = writeHeld(writer, exprs[key]);
    const { isNull } = operand;
    if (nullAt >= 0) parts.push({ at: nullAt, word: valueOfFlag(isNull).toI64() });
    if (form === 'bytes') {
      const { address, length } = writer.spanOf(operand);
      parts.push({ at, span: { address, length: local(orIfNull(isNull, 0, length)) } });
    } else {
      const word = form === 'float' ? canonicalBits(asFloat(operand)) : asInteger(operand);
      parts.push({ at, word: local(orIfNull(isNull, 0, word)) });
    }
  }
  return parts;
}

/** The keys that a record has. */
export function readKeyParts({ slotted, keys }: GroupFormat, record: I32): KeyPart[] {
  const wordPart = (at: number): KeyPart => ({ at, word: load.i64(record, at) });
  return [
    ...(slotted.length > 0 ? [wordPart(0)] : []),
    ...keys.flatMap(({ form, at, nullAt }) => [
      ...(nullAt >= 0 ? [wordPart(nullAt)] : []),
      form === 'bytes' ? { at, span: spanInRecord(record, at) } : wordPart(at),
    ]),
  ];
}

export function spanInRecord(record: I32, at: number): ByteSpan {
  return { address: local(load.i32(record, at)), length: local(load.i32(record, at + 4)) };
}

export function writeKeyHash(parts: readonly KeyPart[]): I32 {
  return writeHash(
    parts.map((part) => ({
      operand:
        'word' in part
          ? { form: 'integer', isNull: null, value: part.word }
          : { form: 'bytes', isNull: null, span: () => part.span },
      isText: true,
    })),
  );
}

export function writeHasKeys(record: I32, parts: readonly KeyPart[]): I32 {
  const tests = parts.map((part) =>
    'word' in part
      ? load.i64(record, part.at).eq(part.word)
      : writeEqualBytes(part.span, spanInRecord(record, part.at)),
  );
  return tests.reduce((all, test) => all.and(test), constant('i32', 1));
}

export function writeKeyStores(table: TableView, record: I32, parts: readonly KeyPart[]): void {
  for (const part of parts) {
    if ('word' in part) store.i64(record, part.word, part.at);
    else {
      store.i32(record, table.writeStore(part.span, part.span.length), part.at);
      store.i32(record, part.span.length, part.at + 4);
    }
  }
}

/** What a search will read: a group's record, and then the text of its first text key. */
export function keyPrefetches({ keys }: GroupFormat, recordOf: (group: I32) => I32): Prefetch[] {
  const stored = keys.find(({ form }) => form === 'bytes');
  const readRecord: Prefetch = (group) => load.i32(recordOf(group), stored?.at ?? 0);
  // An empty table's first record holds arbitrary bytes, so an address near the end of the memory is not read.
  return stored ? [readRecord, (address) => load.u8(select(address.lt(-(2 ** 17)), address, 0))] : [readRecord];
}
