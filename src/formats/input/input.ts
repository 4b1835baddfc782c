import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { BitloomError } from '../../core/errors.js';
import { quoteForMessage } from '../../core/text/characters.js';
import { zlib } from '../zlib.js';
import { FileBytes, type InputFile, type StoredBytes, StreamBytes } from './stored-bytes.js';

/** A path, bytes, or a stream of bytes such as a Node `Readable`. Any of them may be gzipped. */
export type InputSource = string | Uint8Array | AsyncIterable<Uint8Array | string>;

/** One reading of an input's content, from its start. */
export interface ContentReader {
  /** How many stored bytes it has used up. */
  readonly progress: number;
  /** Fills `target`, and returns the count, which is short only at the end. */
  fill(target: Uint8Array): Promise<number>;
  close(): Promise<void>;
}

const STEP_BYTES = 256 * 1024;

/** An outside file or stream, with gzip and any text encoding undone. */
export class Input {
  /** For messages. */
  readonly name: string;
  readonly stored: StoredBytes;
  private readonly encoding: string | undefined;
  private gzipped = false;
  private inflated: StoredBytes | undefined;

  private constructor(name: string, stored: StoredBytes, encoding: string | undefined) {
    this.name = name;
    this.stored = stored;
    this.encoding = encoding;
  }

  static async open(source: InputSource, encoding?: string): Promise<Input> {
    const label = encoding === undefined ? 'utf-8' : decoderFor(encoding).encoding;
    // A Node file stream knows its path, which tells its format.
    const path: unknown = typeof source === 'string' ? source : (source as { path?: unknown } | null)?.path;
    const name = typeof path === 'string' ? path : 'the input';
    const stored = await storedBytesOf(source).catch((error) => Promise.reject(readFailure(name, error)));
    return new Input(name, stored, label === 'utf-8' ? undefined : label);
  }

  /** The file that `name` leads to, if the content is just its bytes. Known once `head` has been called. */
  get plainFile(): FileBytes | undefined {
    return this.stored instanceof FileBytes && !this.gzipped && !this.encoding ? this.stored : undefined;
  }

  /** The first `size` bytes of the content, or all if there are fewer. Call this before any other reading. */
  async head(size: number): Promise<Uint8Array> {
    const stored = await firstBytes(this.readerOf(this.stored), size);
    this.gzipped = stored[0] === 0x1f && stored[1] === 0x8b;
    return this.gzipped || this.encoding ? firstBytes(this.read(), size) : stored;
  }

  read(): ContentReader {
    if (!this.gzipped && !this.encoding) return this.readerOf(this.stored);
    const stored = this.readerOf(this.stored);
    const content = new StreamBytes(this.decoded(stored));
    content.forget();
    const { fill } = this.readerOf(content);
    return {
      get progress(): number {
        return stored.progress;
      },
      fill,
      close: () => content.close(),
    };
  }

  /** The content as a file, for formats that are read out of order. It is open until `stored.rest()`. Only `asText` is its encoding undone. */
  async toFile(asText = false): Promise<InputFile> {
    const encoding = asText ? this.encoding : undefined;
    if (this.gzipped || encoding) this.inflated ??= new StreamBytes(this.decoded(this.readerOf(this.stored)));
    return (this.inflated ?? this.stored).toFile().catch((error) => Promise.reject(readFailure(this.name, error)));
  }

  async close(): Promise<void> {
    await Promise.all([this.stored.close(), this.inflated?.close()]);
  }

  private readerOf(bytes: StoredBytes): ContentReader {
    const reader = {
      progress: 0,
      fill: async (target: Uint8Array): Promise<number> => {
        let filled = 0;
        try {
          for (let count = 1; count > 0 && filled < target.length; filled += count) {
            count = await bytes.read(target.subarray(filled), reader.progress);
            reader.progress += count;
          }
        } catch (error) {
          throw readFailure(this.name, error);
        }
        return filled;
      },
      close: (): Promise<void> => Promise.resolve(),
    };
    return reader;
  }

  private async *decoded(stored: ContentReader): AsyncGenerator<Uint8Array | string> {
    let chunks: AsyncIterable<Uint8Array> = chunksOf(stored);
    if (this.gzipped) {
      // The pipeline hands its error to the last stream, whose reader throws it.
      const gunzip = zlib().createGunzip({ chunkSize: 4 * STEP_BYTES });
      chunks = pipeline(Readable.from(chunks, { highWaterMark: 1 }), gunzip, () => undefined);
    }
    if (!this.encoding) return yield* chunks;
    const decoder = decoderFor(this.encoding);
    for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  }
}

async function firstBytes(reader: ContentReader, size: number): Promise<Uint8Array> {
  const head = new Uint8Array(size);
  try {
    return head.subarray(0, await reader.fill(head));
  } finally {
    await reader.close();
  }
}

async function* chunksOf(reader: ContentReader): AsyncGenerator<Uint8Array> {
  for (let count = STEP_BYTES; count === STEP_BYTES; ) {
    const chunk = Buffer.allocUnsafe(STEP_BYTES);
    count = await reader.fill(chunk);
    yield chunk.subarray(0, count);
  }
}

async function storedBytesOf(source: InputSource): Promise<StoredBytes> {
  if (source instanceof Uint8Array) return new StreamBytes(Readable.from([source]));
  if (typeof source === 'string') {
    const status = await stat(source);
    if (status.isDirectory()) throw new BitloomError('invalid', `${source} is a directory; name the files in it`);
    return status.isFile() ? new FileBytes(source, status) : new StreamBytes(createReadStream(source));
  }
  if (typeof source?.[Symbol.asyncIterator] === 'function') return new StreamBytes(source);
  throw new BitloomError('invalid', 'the source to load must be a path, bytes, a stream, or an array of those');
}

function decoderFor(encoding: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    const examples = 'utf-8, windows-1252, utf-16le and shift_jis';
    throw new BitloomError('invalid', `unknown encoding ${quoteForMessage(encoding)}; known ones include ${examples}`);
  }
}

export function readFailure(file: string, cause: unknown): BitloomError {
  if (cause instanceof BitloomError) return cause;
  const { code, message = String(cause) } = Object(cause) as Partial<NodeJS.ErrnoException>;
  if (code === 'ENOENT') return new BitloomError('not_found', `${file} does not exist`, { file });
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
    return new BitloomError('data', `${file} is not in the encoding that --encoding names`, { file });
  }
  if (String(code).startsWith('Z_')) {
    return new BitloomError('data', `${file} is not a whole gzip file: ${message}`, { file });
  }
  return new BitloomError('io', `cannot read ${file}: ${message}`, { file }, { cause });
}
