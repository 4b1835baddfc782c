import { type FileHandle, open, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { BitloomError } from '../../core/errors.js';
import { bufferOf } from '../../formats/ascii.js';
import type { BadRow } from '../../formats/records/chunk.js';
import type { RowSource } from './row-source.js';

export function badRowError(
  { input, unit }: Pick<RowSource, 'unit'> & { readonly input: { readonly name: string } },
  row: BadRow,
): BitloomError {
  const { line, column, reason, code = 'data', sqlState } = row;
  const place = `${input.name}, ${unit} ${line}${column === undefined ? '' : `, column ${column}`}`;
  return new BitloomError(code, `${place}: ${reason}`, { file: input.name, line, column, sqlState });
}

/** Refuses a rejects file that is one of the inputs, or is among the database's files, under any name. */
export async function checkRejectsPath(path: string, inputs: readonly string[], database: string): Promise<void> {
  const resolved = (file: string): Promise<string> => realpath(file).catch(() => file);
  if ((await resolved(dirname(await resolved(path)))) === (await resolved(database))) {
    throw new BitloomError('invalid', `cannot write ${path}: it is in the database's own directory`, { file: path });
  }
  const identify = async (file: string): Promise<string | undefined> => {
    const status = await stat(file, { bigint: true }).catch(() => undefined);
    return status?.isFile() ? `${status.dev}:${status.ino}` : undefined;
  };
  const identity = await identify(path);
  if (identity && (await Promise.all(inputs.map(identify))).includes(identity)) {
    throw new BitloomError('invalid', `${path} is being loaded, so it cannot take the rejected rows`, { file: path });
  }
}

/** A CSV file of bad rows, each byte for byte as it was, with its place and the reason. */
export class RejectsFile {
  private readonly path: string;
  private readonly handle: FileHandle;

  private constructor(path: string, handle: FileHandle) {
    this.path = path;
    this.handle = handle;
  }

  static async create(path: string): Promise<RejectsFile> {
    const file = new RejectsFile(path, await open(path, 'w').catch(failure(path)));
    await file.write('file,line,column,reason,row\n');
    return file;
  }

  async add(file: string, rows: readonly BadRow[]): Promise<void> {
    const quote = (bytes: Uint8Array): string => `"${bufferOf(bytes).toString('latin1').replaceAll('"', '""')}"`;
    const lines = rows.map(({ line, column, reason, text }) => {
      const name = column === undefined ? '' : quote(Buffer.from(column));
      return `${quote(Buffer.from(file))},${line},${name},${quote(Buffer.from(reason))},${quote(text)}\n`;
    });
    await this.write(lines.join(''));
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  /** `bytes` has a character for each byte. */
  private async write(bytes: string): Promise<void> {
    await this.handle.appendFile(bytes, 'latin1').catch(failure(this.path));
  }
}

function failure(file: string): (cause: Error) => never {
  return (cause) => {
    throw new BitloomError('io', `cannot write rejected rows to ${file}: ${cause.message}`, { file }, { cause });
  };
}
