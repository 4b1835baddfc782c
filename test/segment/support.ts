import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import type { FileSystem } from '../../src/core/system/files.js';
import { nodeFiles } from '../../src/core/system/node-files.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import type { SqlType } from '../../src/core/values/types.js';
import { compareScalars, type Scalar, type Value } from '../../src/core/values/values.js';
import {
  arrayTypeFor,
  type BytesVector,
  type CodeArray,
  sliceVector,
  type Vector,
} from '../../src/core/vectors/vector.js';
import { toBytesVector, vectorOf } from '../../src/core/vectors/vector-builder.js';

/** A context on an empty directory that counts its reads and open files. */
export function testContext(limit = 2 ** 30, threads = 1) {
  const io = { bytesRead: 0, open: 0, reads: [] as { name: string; position: number; length: number }[] };
  const files: FileSystem = {
    ...nodeFiles,
    openReadable(path) {
      const file = nodeFiles.openReadable(path);
      io.open++;
      return {
        size: file.size,
        isAtPath: () => file.isAtPath(),
        flush: () => file.flush(),
        read(target, position) {
          io.bytesRead += target.length;
          io.reads.push({ name: basename(path), position, length: target.length });
          return file.read(target, position);
        },
        close() {
          io.open--;
          file.close();
        },
      };
    },
  };
  const directory = mkdtempSync(join(tmpdir(), 'bitloom-segment-'));
  const context = new ThreadContext(directory, files, new MemoryBudget(createBudget(limit, threads)));
  onTestFinished(() => {
    context.close();
    rmSync(directory, { recursive: true });
  });
  let saved = 0;
  const save = (bytes: Uint8Array) => {
    const name = `file-${saved++}`;
    writeFileSync(join(directory, name), bytes);
    return { name, size: bytes.length };
  };
  return { context, io, save };
}

export function sortedDistinct(values: readonly Value[]): Scalar[] {
  return [...new Set(values)].filter((value) => value !== null).sort(compareScalars);
}

/** The values as one of the vectors that can hold them, chosen by `variant`, with junk under NULLs. */
export function vectorVariant(values: readonly Value[], type: SqlType, variant: number): Vector {
  const present = values.filter((value) => value !== null);
  const nulls =
    present.length < values.length || variant % 5 === 0 ? Uint8Array.from(values, (v) => +(v === null)) : null;
  const junk = type.kind === 'text' ? 'junk' : 77;
  const filled = values.map((value) => value ?? junk);
  const plain = { ...sliceVector(vectorOf([junk, ...filled], type), 1, values.length + 1), nulls };
  if (variant % 3 === 0 || type.kind === 'double') return plain;
  if (type.kind === 'text') {
    const entries = sortedDistinct([...filled, 'unused']);
    const places = new Map(entries.map((entry, place) => [entry, place]));
    const codes = new (arrayTypeFor(0, entries.length))(values.length) as CodeArray;
    codes.set(filled.map((value) => places.get(value) as number));
    return {
      kind: 'dictionary',
      length: values.length,
      nulls,
      codes,
      dictionary: vectorOf(entries, type) as BytesVector,
    };
  }
  if (variant % 3 === 1 || plain.kind !== 'number') return toBytesVector(plain);
  const numbers = plain.values.subarray(0, values.length) as Float64Array;
  const min = numbers.reduce((a, b) => Math.min(a, b), 0);
  const max = numbers.reduce((a, b) => Math.max(a, b), 0);
  const narrow = new (arrayTypeFor(min, max))(values.length);
  narrow.set(numbers);
  return { ...plain, values: narrow };
}

/** The first row at which the lists differ, or -1. Far faster than a deep comparison, and tells -0 from 0. */
export function firstDifference(actual: readonly Value[], expected: readonly Value[]): number {
  if (actual.length !== expected.length) return Math.min(actual.length, expected.length);
  return expected.findIndex((value, row) => !Object.is(value, actual[row]));
}
