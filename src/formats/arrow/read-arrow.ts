import type { FileHandle } from 'node:fs/promises';
import {
  type AsyncRecordBatchStreamReader,
  CompressionType,
  compressionRegistry,
  RecordBatchReader,
} from 'apache-arrow';
import { decompressZstd } from 'hyparquet-compressors';
import { lz4 } from '../../core/system/addons.js';
import { awaitedLater } from '../../core/threads/concurrency.js';
import type { SqlType } from '../../core/values/types.js';
import { bufferOf } from '../ascii.js';
import { type FileRows, fileRows } from '../binary/conform.js';
import type { DeclaredColumn } from '../binary/declared-types.js';
import { checkFraming, type NamedFile } from './check-framing.js';
import { fromArrowData } from './from-arrow.js';
import { declaredColumns, isNested } from './schema.js';

/** Rows are converted on the calling thread, a few milliseconds' worth at a time. */
const SLICE_CELLS = 1 << 18;
const JSON_SLICE_CELLS = 1 << 13;
const SLICE_BYTES = 8 * 2 ** 20;

/** The registry is the process's, so a codec that the program has set itself stays. */
function registerCodecs(): void {
  const decoders = [
    [CompressionType.LZ4_FRAME, (bytes: Uint8Array) => lz4().decompressFrameSync(bufferOf(bytes))],
    // The decoder's result starts anywhere in its buffer, and Arrow's arrays must be aligned.
    [CompressionType.ZSTD, (bytes: Uint8Array) => decompressZstd(bytes).slice()],
  ] as const;
  for (const [type, decode] of decoders) {
    const known = compressionRegistry.get(type);
    if (!known?.decode) compressionRegistry.set(type, { ...known, decode });
  }
}

async function openReader(handle: FileHandle): Promise<AsyncRecordBatchStreamReader> {
  registerCodecs();
  const reader = await (await RecordBatchReader.from(handle)).open({ autoDestroy: false });
  if (!reader.schema) throw new RangeError('it has no schema');
  return reader;
}

/** For either IPC format: file or stream. Call this first, since it also checks the file's framing. */
export async function arrowColumns(file: NamedFile): Promise<DeclaredColumn[]> {
  await checkFraming(file);
  return declaredColumns((await openReader(file.handle)).schema);
}

/** Gives the `wanted` columns as `types`, and with each batch an estimate of the bytes read so far. */
export async function* readArrow(
  handle: FileHandle,
  wanted: readonly number[],
  types: readonly SqlType[],
): AsyncGenerator<[FileRows, number]> {
  const reader = await openReader(handle);
  const spellsJson = wanted.some(
    (column, i) => types[i].kind !== 'array' && isNested(reader.schema.fields[column].type),
  );
  const mostRows = (spellsJson ? JSON_SLICE_CELLS : SLICE_CELLS) / wanted.length;
  let bytes = 0;
  // Reading on the next batch overlaps with the work on this one.
  for (let next = reader.next(); ; ) {
    const { done, value } = await next;
    if (done) return;
    next = awaitedLater(reader.next());
    const { numRows, data } = value;
    // For a file with no batches the library makes one up, which lacks the insides of nested columns.
    if (numRows <= 0) continue;
    const rowBytes = data.byteLength / numRows;
    const step = Math.ceil(Math.min(mostRows, SLICE_BYTES / rowBytes));
    for (let start = 0; start < numRows; start += step) {
      const length = Math.min(step, numRows - start);
      bytes += Math.floor(length * rowBytes);
      yield [
        fileRows(length, wanted, (column, onBad, place) =>
          fromArrowData(data.children[column].slice(start, length), types[place], onBad),
        ),
        bytes,
      ];
    }
  }
}
