import { AsyncByteQueue, Message, RecordBatchFileWriter, RecordBatchStreamWriter, type Schema } from 'apache-arrow';
import type { Field } from '../../core/types.js';
import type { Batch } from '../../core/vector.js';
import { toArrowSchema, toRecordBatch } from './to-arrow.js';

/** The format wants the schema at the start of a file too, for readers that go from front to back. */
class FileWriter extends RecordBatchFileWriter {
  protected override _writeSchema(schema: Schema): this {
    return super._writeSchema(schema)._writeMessage(Message.from(schema));
  }
}

/** Takes what a writer writes, to be handed on between batches. */
class Collector extends AsyncByteQueue {
  readonly parts: Uint8Array[] = [];

  override write(part: Uint8Array): void {
    this.parts.push(part);
  }
}

/** Shorter parts are joined, so that they do not cost a system call each. */
const LARGE_PART = 64 * 1024;

function* coalesce(parts: readonly Uint8Array[]): Generator<Uint8Array> {
  const small: Uint8Array[] = [];
  for (const part of parts) {
    if (part.length < LARGE_PART) small.push(part);
    else yield* small.length > 0 ? [Buffer.concat(small.splice(0)), part] : [part];
  }
  if (small.length > 0) yield Buffer.concat(small);
}

export async function* writeArrow(
  fields: readonly Field[],
  batches: AsyncIterable<Batch>,
  layout: 'file' | 'stream',
): AsyncGenerator<Uint8Array> {
  const schema = toArrowSchema(fields);
  const sink = new Collector();
  const writer = (layout === 'file' ? new FileWriter() : new RecordBatchStreamWriter()).reset(sink, schema);
  for await (const batch of batches) {
    writer.write(toRecordBatch(fields, batch, schema));
    yield* coalesce(sink.parts.splice(0));
  }
  writer.finish();
  yield* coalesce(sink.parts);
}
