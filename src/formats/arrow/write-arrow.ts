import { AsyncByteQueue, Message, RecordBatchFileWriter, RecordBatchStreamWriter, type Schema } from 'apache-arrow';
import { BufferRegion, FieldNode, RecordBatch } from 'apache-arrow/ipc/metadata/message';
import type { Loan } from '../../core/memory/loan.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Field } from '../../core/values/types.js';
import { encodeArrowBodyTask } from '../tasks.js';
import { encodeInOrder } from '../write/encode-in-order.js';
import type { EncodedBody } from './encode-body.js';
import { toArrowSchema } from './to-arrow.js';

const BATCH_LIMITS = { rows: 1 << 16, bytes: 8 * 2 ** 20 };

class StreamWriter extends RecordBatchStreamWriter {
  writeHeader(body: EncodedBody): void {
    this._writeMessage(headerOf(body));
  }
}

class FileWriter extends RecordBatchFileWriter {
  /**
   * The footer records each batch's offset, so the body's length is counted here although its bytes are written
   * elsewhere.
   */
  writeHeader(body: EncodedBody): void {
    this._writeMessage(headerOf(body));
    this._position += body.size;
  }

  /** The format wants the schema at the start of a file too, for readers that go from front to back. */
  protected override _writeSchema(schema: Schema): this {
    return super._writeSchema(schema)._writeMessage(Message.from(schema));
  }
}

function headerOf({ size, rows, nodes, regions }: EncodedBody): Message {
  const fieldNodes = nodes.map(([length, nullCount]) => new FieldNode(length, nullCount));
  const buffers = regions.map(([offset, length]) => new BufferRegion(offset, length));
  return Message.from(new RecordBatch(rows, fieldNodes, buffers, null), size);
}

/** Takes what a writer writes, to be handed on between batches. */
class Collector extends AsyncByteQueue {
  private readonly parts: Uint8Array[] = [];

  override write(part: Uint8Array): void {
    this.parts.push(part);
  }

  take(): Uint8Array {
    return Buffer.concat(this.parts.splice(0));
  }
}

export async function* writeArrow(
  fields: readonly Field[],
  loan: Loan,
  layout: 'file' | 'stream',
  pool: WorkerPool | undefined,
): AsyncGenerator<Uint8Array> {
  const sink = new Collector();
  const writer = layout === 'file' ? new FileWriter() : new StreamWriter();
  writer.reset(sink, toArrowSchema(fields));
  for await (const body of encodeInOrder(encodeArrowBodyTask, { fields }, loan, BATCH_LIMITS, pool)) {
    writer.writeHeader(body);
    yield sink.take();
    yield* body.parts.filter((part) => part.length > 0);
  }
  writer.finish();
  yield sink.take();
}
