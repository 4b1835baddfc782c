import { closeSync, fstatSync, openSync } from 'node:fs';
import { BitloomError } from '../../../core/errors.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { constantVector } from '../../../core/vectors/vector-ops.js';
import { readFailure } from '../../../formats/input/input.js';
import type { SharedFile } from '../../../formats/input/stored-bytes.js';
import type { FileAtPath, FilePart, SpooledPart } from '../../logical/files.js';
import type { Workspace } from '../pipeline/pipeline.js';
import { readPiece } from '../spill/piece.js';
import type { FilesSpec } from './file-source.js';

/** Reads some of one file's columns. Each batch lasts until the next is asked for. */
export interface RunReader {
  read(run: number): Iterable<Batch>;
  close?(): void;
}

/**
 * The error for rows that contradict the survey. If the types were only a guess, it makes the statement survey the
 * whole file and start again.
 */
export function notAsSurveyed(file: string): BitloomError {
  return new BitloomError('data', `${file} changed while it was being read`, { file });
}

/** One thread's reader of a set of files. It keeps one open at a time. */
export class PartReader {
  private current: { readonly part: FilePart; readonly reader: RunReader } | undefined;
  private descriptor: number | undefined;

  /** Loads the code for just the formats that are there. */
  static async open(spec: FilesSpec, workspace: Workspace): Promise<PartReader> {
    const { parts } = spec.files;
    const text = parts.some(({ kind }) => kind === 'text') ? await import('./text-runs.js') : undefined;
    const parquet = parts.some(({ kind }) => kind === 'parquet') ? await import('./parquet-runs.js') : undefined;
    for (const part of parts) if (part.kind === 'parquet') await parquet?.prepareCodecs(part.runs);
    return new PartReader(spec, workspace, { ...text, ...parquet } as PartReader['formats']);
  }

  private constructor(
    private readonly spec: FilesSpec,
    private readonly workspace: Workspace,
    private readonly formats: typeof import('./text-runs.js') & typeof import('./parquet-runs.js'),
  ) {}

  /** With a vector for each of the scan's columns. */
  *read(part: FilePart, run: number): Generator<Batch> {
    const { columns } = this.spec;
    const own = columns.map(({ place }) => part.columns.indexOf(place));
    if (this.current?.part !== part) {
      this.close();
      const wanted = own.filter((column) => column >= 0);
      this.current = { part, reader: this.readerOf(part, wanted) };
    }
    const { scratch } = this.workspace;
    const { used } = scratch;
    for (const { length, columns: read } of this.current.reader.read(run)) {
      let next = 0;
      const vectors = columns.map(({ column, place }, i) =>
        own[i] >= 0 ? read[next++] : constantVector(part.constants[place] ?? null, column.type, length),
      );
      yield { length, columns: vectors };
      scratch.used = used;
    }
  }

  close(): void {
    this.current?.reader.close?.();
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.current = undefined;
    this.descriptor = undefined;
  }

  private readerOf(part: FilePart, wanted: readonly number[]): RunReader {
    const { workspace, formats } = this;
    if (part.kind === 'spooled') return spooledRuns(part, wanted, workspace);
    const file = 'path' in part.file ? this.openFile(part.file, part.name) : part.file;
    return part.kind === 'text'
      ? formats.textRuns(part, file, wanted, this.spec.files, workspace)
      : formats.parquetRuns(part, file, wanted, workspace);
  }

  private openFile({ path, size, modified }: FileAtPath, name: string): SharedFile {
    try {
      this.descriptor = openSync(path, 'r');
      const now = fstatSync(this.descriptor);
      if (now.size !== size || now.mtimeMs !== modified) throw notAsSurveyed(name);
      return { descriptor: this.descriptor, size };
    } catch (error) {
      throw readFailure(name, error);
    }
  }
}

function spooledRuns({ runs, spool }: SpooledPart, wanted: readonly number[], { scratch }: Workspace): RunReader {
  return {
    read(run): Batch[] {
      const { pieces } = runs[run];
      const columns = wanted.map((column) => readPiece(spool, pieces[column], scratch.allocate).columns[0]);
      return [{ length: pieces[0].length, columns }];
    },
  };
}
