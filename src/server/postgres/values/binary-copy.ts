// PostgreSQL's binary COPY format: a header, then rows of sized values in the forms that parameters and results have.
import { BitloomError } from '../../../api/index.js';
import type { Answer, ResultShape } from '../statements/action.js';
import { wireColumns } from '../statements/statement.js';
import type { Channel } from '../wire/channel.js';
import type { WireColumn } from '../wire/replies.js';
import { decodeParameter, encoderFor } from './values.js';

const SIGNATURE = Buffer.from('PGCOPY\n\xff\r\n\0', 'latin1');
/** No flags, and an extension of no bytes. */
const HEADER = Buffer.concat([SIGNATURE, Buffer.alloc(8)]);
/** In place of a row's number of values, the end of the data. In place of a value's length, NULL. */
const NONE = -1;
/** As for a line of text. */
const MAX_ROW_MIB = 64;
const MAX_ROW_BYTES = MAX_ROW_MIB * 2 ** 20;

const TEXT_ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

/** Sends a row to a message, the first with the header, as clients that read rows expect. Gives the number of rows. */
export async function sendBinaryCopy(channel: Channel, answer: Answer, signal?: AbortSignal): Promise<number> {
  const { replies } = channel;
  const encoders = wireColumns(answer, ['binary']).map(encoderFor);
  replies.copyResponse('out', encoders.length, 'binary');
  let sent = 0;
  const beginMessage = (): void => {
    replies.begin('d');
    if (sent === 0) replies.bytes(HEADER);
  };
  for (;;) {
    const rows = await answer.take(Number.POSITIVE_INFINITY, signal);
    if (rows.length === 0) break;
    for (let row = rows.start; row < rows.start + rows.length; row++) {
      beginMessage();
      replies.values(rows.columns, row, encoders).end();
      sent++;
      if (channel.full) await channel.send(signal);
    }
  }
  beginMessage();
  replies.int16(NONE).end();
  replies.bare('copyDone');
  return sent;
}

/** The same rows in COPY's text format, a line for each. Chunks may be cut anywhere. */
export async function* binaryCopyAsText(
  chunks: AsyncIterable<Uint8Array>,
  shape: ResultShape,
): AsyncGenerator<Uint8Array> {
  const decoder = new BinaryCopyDecoder(wireColumns(shape, ['binary']));
  // The loader drops one byte order mark. This one keeps it from taking any of the first value for a mark.
  let mark = '\ufeff';
  for await (const chunk of chunks) {
    const text = decoder.push(chunk);
    if (text === '') continue;
    yield Buffer.from(mark + text);
    mark = '';
  }
  decoder.end();
}

/** Yields the number of bytes that it needs next, and is resumed with them. */
type Reading<T> = Generator<number, T, Buffer>;

class BinaryCopyDecoder {
  private readonly columns: readonly WireColumn[];
  private readonly reading = this.readAll();
  private needed = this.reading.next().value;
  private unread: Uint8Array[] = [];
  private unreadBytes = 0;
  private text = '';
  /** From 1, or 0 within the header. */
  private row = 0;
  private column: string | undefined;
  private betweenRows = false;

  constructor(columns: readonly WireColumn[]) {
    this.columns = columns;
  }

  /** Gives the lines of the rows that the chunk completes. */
  push(chunk: Uint8Array): string {
    this.unread.push(chunk);
    this.unreadBytes += chunk.length;
    if (this.unreadBytes < this.needed) return '';
    const bytes = Buffer.concat(this.unread);
    let at = 0;
    while (bytes.length - at >= this.needed) {
      const start = at;
      at += this.needed;
      this.needed = this.reading.next(bytes.subarray(start, at)).value;
    }
    this.unread = [bytes.subarray(at)];
    this.unreadBytes = bytes.length - at;
    const { text } = this;
    this.text = '';
    return text;
  }

  /** Some drivers send no end marker, and PostgreSQL does without. */
  end(): void {
    if (!this.betweenRows || this.unreadBytes > 0) throw this.bad('the data is cut short');
  }

  private *readAll(): Reading<never> {
    yield* this.readHeader();
    for (;;) {
      this.row++;
      this.betweenRows = true;
      const count = (yield 2).readInt16BE();
      if (count === NONE) break;
      this.betweenRows = false;
      if (count !== this.columns.length) throw this.bad(`it has ${count} values, not ${this.columns.length}`);
      const line = yield* this.readRow();
      this.text += line;
    }
    yield 1;
    throw this.bad('data follows the end marker');
  }

  private *readHeader(): Reading<void> {
    if (!SIGNATURE.equals(yield SIGNATURE.length)) throw this.bad('the data does not start with PGCOPY');
    // A reader may ignore the low 16 flags, and the extension.
    if ((yield 4).readUInt16BE() !== 0) throw this.bad('it has flags that are not supported, such as for OIDs');
    const extensionBytes = (yield 4).readUInt32BE();
    if (extensionBytes > MAX_ROW_BYTES) throw this.bad(`its extension is longer than ${MAX_ROW_MIB} MiB`);
    yield extensionBytes;
  }

  private *readRow(): Reading<string> {
    const fields: string[] = [];
    let rowBytes = 0;
    for (const { name, oid } of this.columns) {
      this.column = name;
      const length = (yield 4).readInt32BE();
      rowBytes += length;
      if (length < NONE) throw this.bad(`a value cannot have ${length} bytes`);
      if (rowBytes > MAX_ROW_BYTES) throw this.bad(`the row is longer than the limit of ${MAX_ROW_MIB} MiB`);
      fields.push(this.fieldOf(length === NONE ? null : yield length, oid));
    }
    this.column = undefined;
    return `${fields.join('\t')}\n`;
  }

  private fieldOf(bytes: Buffer | null, oid: number): string {
    try {
      return decodeParameter(bytes, 'binary', oid)?.replace(/[\\\t\n\r]/g, (each) => TEXT_ESCAPES[each]) ?? '\\N';
    } catch (error) {
      throw error instanceof BitloomError ? this.bad(error.message, '22P03') : error;
    }
  }

  private bad(reason: string, sqlState = '22P04'): BitloomError {
    const { row, column } = this;
    const place = (row === 0 ? 'header' : `row ${row}`) + (column === undefined ? '' : `, column "${column}"`);
    return new BitloomError('data', `binary COPY, ${place}: ${reason}`, { sqlState, column });
  }
}
