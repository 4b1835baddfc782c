import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIGINT, TEXT } from '../../src/core/values/types.js';
import { batchOf } from '../../src/core/vectors/vector-builder.js';
import { SealedFile } from '../../src/segment/files/sealed-file.js';
import { BLOCK_BYTES } from '../../src/segment/files/sealed-format.js';
import { SealedWriter } from '../../src/segment/files/sealed-writer.js';
import { openSegment } from '../../src/segment/read/segment-reader.js';
import { SegmentWriter } from '../../src/segment/write/segment-writer.js';
import { isSampled } from '../support/rounds.js';
import { testContext } from './support.js';

const FORMAT = { magic: 'TEST', version: 2 };
const types = [BIGINT, TEXT];

function segmentBytes() {
  const writer = new SegmentWriter(types.map((type, id) => ({ id, type })));
  const rows = Array.from({ length: 700 }, (_, row) => [(row ** 3 * 7919) % 2 ** 30, `${Math.sin(row)}`]);
  writer.append(batchOf(rows, types));
  return writer.finish();
}

function sealed(content: Uint8Array, format = FORMAT) {
  const writer = new SealedWriter(format);
  return writer.finish({ offset: writer.append(content), wide: -(2n ** 100n) });
}

function failure(action: () => unknown) {
  try {
    action();
  } catch (error) {
    const { code, message } = error as { code: string; message: string };
    return `${code}: ${message}`;
  }
  return 'no error';
}

test('content of any length around a block boundary reads back, from disk and from memory', () => {
  const { context, save } = testContext();
  for (const length of [0, 1, ...Array.from({ length: 60 }, (_, i) => BLOCK_BYTES - 58 + i), 300_000]) {
    const content = Uint8Array.from({ length }, (_, i) => i * 31 + (i >> 8));
    const bytes = sealed(content);
    for (const ref of [save(bytes), { name: 'unsaved', size: bytes.length, memory: bytes }]) {
      const file = new SealedFile(context, ref, FORMAT);
      file.verify();
      expect(file.footer).toEqual({ offset: 0, wide: -(2n ** 100n) });
      const read = (offset: number, count: number) => {
        const target = new Uint8Array(count);
        file.copy(offset, count, target);
        return target;
      };
      expect(Buffer.compare(read(0, length), content)).toBe(0);
      expect(Buffer.compare(read(length >> 1, length >> 2), content.slice(length >> 1).slice(0, length >> 2))).toBe(0);
      expect(failure(() => read(bytes.length + 4096, 1))).toMatch(/^corrupt/);
    }
  }
});

test('a change to any byte fails a full read, and names the file', () => {
  const { context } = testContext();
  const bytes = segmentBytes();
  expect(bytes.length).toBeGreaterThan(3 * BLOCK_BYTES);
  const missed = [];
  for (let at = 0; at < bytes.length; at++) {
    if (!isSampled(at, 3)) continue;
    const name = `flip-${at}`;
    bytes[at] ^= 1 << (at % 8);
    const outcome = failure(() => {
      const segment = openSegment(context, { name, size: bytes.length, memory: bytes });
      return types.map((type, id) => segment.column(id, type)?.page(0));
    });
    bytes[at] ^= 1 << (at % 8);
    if (!outcome.startsWith(`corrupt: ${join(context.directory, name)} is damaged`)) missed.push(at);
  }
  expect(missed).toEqual([]);
});

test('a file cut short is corrupt, whether or not its recorded size agrees', () => {
  const { context, save } = testContext();
  const bytes = segmentBytes();
  for (const length of [0, 1, 15, 16, 17, BLOCK_BYTES, BLOCK_BYTES + 16, bytes.length - 16, bytes.length - 1]) {
    const ref = save(bytes.subarray(0, length));
    expect(failure(() => openSegment(context, ref))).toMatch(`corrupt: ${join(context.directory, ref.name)}`);
    expect(failure(() => openSegment(context, { ...ref, size: bytes.length }))).toMatch(/^corrupt: .* cut short/);
  }
});

test('picking a row from a damaged block fails', () => {
  const { context, save } = testContext();
  const bytes = segmentBytes();
  bytes[2] ^= 1;
  const column = openSegment(context, save(bytes)).column(0, BIGINT);
  expect(failure(() => column?.pick(Int32Array.of(0), 1))).toMatch(/^corrupt: .* block at byte 0/);
});

test('verify sees swapped blocks and added bytes, even with everything cached', () => {
  const { context, save } = testContext();
  const bytes = segmentBytes();
  const ref = save(bytes);
  const segment = openSegment(context, ref);
  segment.column(0, BIGINT)?.page(0);
  segment.verify();
  const [first, second] = [0, BLOCK_BYTES].map((start) => bytes.subarray(start, start + BLOCK_BYTES));
  for (const parts of [
    [second, first, bytes.subarray(2 * BLOCK_BYTES)],
    [bytes, first],
  ]) {
    writeFileSync(join(context.directory, ref.name), Buffer.concat(parts));
    expect(failure(() => segment.verify())).toMatch(/^corrupt/);
  }
});

test('a newer version, another kind of file and a missing file are told apart', () => {
  const { context, save } = testContext();
  const opening = (format: typeof FORMAT) =>
    failure(() => new SealedFile(context, save(sealed(new Uint8Array(9), format)), FORMAT));
  expect(opening({ ...FORMAT, version: 3 })).toMatch(/^unsupported: .*file-0 was written by a newer/);
  expect(opening({ ...FORMAT, magic: 'ELSE' })).toMatch(/^corrupt: .*another kind of file/);
  expect(failure(() => openSegment(context, { name: 'gone', size: 99 }))).toMatch(/^not_found: .*gone/);
});

test('a drained file has the bytes of one built in memory', () => {
  const format = { magic: 'TEST', version: 1 };
  const drained: Uint8Array[] = [];
  const [whole, streamed] = [
    new SealedWriter(format),
    new SealedWriter(format, (bytes) => drained.push(bytes.slice())),
  ];
  for (const [i, size] of [3, 4092, 2 ** 20, 1, 0, 4091, 300_000, 4093, 2 ** 21 + 1, 8184, 5].entries()) {
    for (const writer of [whole, streamed]) {
      const piece = Uint8Array.from({ length: size }, (_, at) => at + i);
      writer.append(piece.slice());
      writer.extendWithCopy(piece);
      piece.fill(0);
    }
  }
  const rest = streamed.finish({});
  expect(rest.length).toBeLessThan(2 ** 14);
  expect(Buffer.concat([...drained, rest]).equals(whole.finish({}))).toBe(true);
});
