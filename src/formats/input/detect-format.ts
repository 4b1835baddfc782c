import { basename } from 'node:path';
import { decodeText } from '../../core/bytes.js';
import { BitloomError } from '../../core/errors.js';
import { hasAt } from '../ascii.js';
import type { InputFormat } from '../read-options.js';

/** Enough of a file's start for `detectFormat`. */
export const SIGNATURE_BYTES = 1024;

const BY_EXTENSION = new Map<string, InputFormat>([
  ['csv', 'csv'],
  ['tsv', 'tsv'],
  ['tab', 'tsv'],
  ['tbl', 'tbl'],
  ['json', 'json'],
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['parquet', 'parquet'],
  ['arrow', 'arrow'],
  ['arrows', 'arrow'],
  ['feather', 'arrow'],
]);

const UNREADABLE: readonly (readonly [signature: string, what: string])[] = [
  ['PK\x03\x04', 'a zip archive or an Excel workbook; unpack it, or save the sheet as CSV'],
  ['\xd0\xcf\x11\xe0', 'an Excel workbook; save the sheet as CSV'],
  ['\x28\xb5\x2f\xfd', 'compressed with zstd; decompress it, or pipe it in'],
  ['\xfd7zXZ', 'compressed with xz; decompress it, or pipe it in'],
  ['BZh91AY', 'compressed with bzip2; decompress it, or pipe it in'],
  ['SQLite format 3\0', 'a SQLite database; export its tables as CSV'],
];

/** The parts of 'data/LineItem.tbl.3.gz' that matter: 'lineitem' and 'tbl'. */
export function splitFileName(path: string): { readonly stem: string; readonly extension: string } {
  const name = basename(path)
    .toLowerCase()
    .replace(/(\.\d+)?(\.gz)?$/, '');
  const dot = name.lastIndexOf('.');
  return dot < 0 ? { stem: name, extension: '' } : { stem: name.slice(0, dot), extension: name.slice(dot + 1) };
}

function formatByName(path: string): InputFormat | undefined {
  return BY_EXTENSION.get(splitFileName(path).extension);
}

/** A binary format's signature counts most, then the file's name, then how the text begins. */
export function detectFormat(file: string, head: Uint8Array): InputFormat {
  if (hasAt(head, 0, 'PAR1\x15')) return 'parquet';
  if (hasAt(head, 0, 'ARROW1\0') || hasAt(head, 0, '\xff\xff\xff\xff')) return 'arrow';
  const unreadable = UNREADABLE.find(([signature]) => hasAt(head, 0, signature));
  if (unreadable) throw new BitloomError('unsupported', `${file} is ${unreadable[1]}`, { file });
  const startsAsJson = /^\s*(\{\s*["}]|\[\s*[{\]])/.test(decodeText(head, 0, head.length));
  return formatByName(file) ?? (startsAsJson ? 'json' : 'csv');
}

export function byteOrderMarkLength(head: Uint8Array): number {
  return hasAt(head, 0, '\xef\xbb\xbf') ? 3 : 0;
}
