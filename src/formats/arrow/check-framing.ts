// The Arrow library trusts the counts and offsets in a file's metadata: one damaged byte can make it loop or
// allocate without end. So they are checked before it sees the file.
import { Message, MessageHeader } from 'apache-arrow';
import { dataViewOf } from '../../core/bytes.js';
import { hasAt } from '../ascii.js';
import type { OpenFile } from '../input/stored-bytes.js';
import { MAX_NESTING } from '../limits.js';

const MAGIC = 'ARROW1';
const CONTINUATION = -1;
const MAX_BATCH_ROWS = 2 ** 31;

/** A flatbuffer table's members that hold vectors or lead to them, by slot, as in Message.fbs and File.fbs. */
type Shape = Readonly<
  Record<number, { readonly itemBytes: number } | { readonly table: string } | { readonly tables: string }>
>;

const KEY_VALUES = { itemBytes: 4 };
const BLOCKS = { itemBytes: 24 };
const SHAPES: Readonly<Record<string, Shape>> = {
  Footer: { 1: { table: 'Schema' }, 2: BLOCKS, 3: BLOCKS, 4: KEY_VALUES },
  Message: { 4: KEY_VALUES },
  Schema: { 1: { tables: 'Field' }, 2: KEY_VALUES },
  Field: { 5: { tables: 'Field' }, 6: KEY_VALUES },
  DictionaryBatch: { 1: { table: 'RecordBatch' } },
  RecordBatch: { 1: { itemBytes: 16 }, 2: { itemBytes: 16 }, 4: { itemBytes: 8 } },
};

/** Reading outside the buffer throws. */
class Flatbuffer {
  readonly view: DataView;
  readonly root: number;
  /** Tables that lead back to themselves use this up. */
  private tablesLeft: number;

  constructor(bytes: Uint8Array) {
    this.view = dataViewOf(bytes);
    this.root = this.follow(0);
    this.tablesLeft = bytes.length;
  }

  /** Where a table's member is, or 0 if it is absent. */
  member(table: number, slot: number): number {
    const directory = table - this.view.getInt32(table, true);
    const entry = 4 + 2 * slot;
    const offset = entry < this.view.getInt16(directory, true) ? this.view.getInt16(directory + entry, true) : 0;
    return offset === 0 ? 0 : table + offset;
  }

  follow(at: number): number {
    return at + this.view.getInt32(at, true);
  }

  /** Where each item of a member that is a vector starts. */
  items(table: number, slot: number, itemBytes: number): number[] {
    const member = this.member(table, slot);
    if (member === 0) return [];
    const start = this.follow(member) + 4;
    const length = this.view.getUint32(start - 4, true);
    if (start + length * itemBytes > this.view.byteLength) throw new RangeError('a list in its metadata is too long');
    return Array.from({ length }, (_, i) => start + i * itemBytes);
  }

  check(table: number, shape: string, depth = 0): void {
    if (depth > MAX_NESTING || this.tablesLeft-- === 0)
      throw new RangeError(`its types nest past ${MAX_NESTING} levels`);
    for (const [key, content] of Object.entries(SHAPES[shape] ?? {})) {
      const slot = Number(key);
      if ('itemBytes' in content) this.items(table, slot, content.itemBytes);
      else if ('tables' in content) {
        for (const item of this.items(table, slot, 4)) this.check(this.follow(item), content.tables, depth + 1);
      } else if (this.member(table, slot) !== 0)
        this.check(this.follow(this.member(table, slot)), content.table, depth);
    }
  }
}

async function readBytes({ handle, size }: OpenFile, start: number, length: number): Promise<Buffer> {
  if (!(start >= 0 && length >= 0 && start + length <= size)) throw new RangeError('it has been cut short');
  return (await handle.read(Buffer.alloc(length), 0, length, start)).buffer;
}

/** Gives the message's kind and its end, or undefined for the mark that ends a stream. */
async function checkMessage(file: OpenFile, at: number): Promise<[kind: MessageHeader, end: number] | undefined> {
  const start = (await readBytes(file, at, 4)).readInt32LE() === CONTINUATION ? at + 8 : at + 4;
  const length = (await readBytes(file, start - 4, 4)).readInt32LE();
  if (length === 0) return undefined;
  const bytes = await readBytes(file, start, length);
  const metadata = new Flatbuffer(bytes);
  const { root } = metadata;
  const kind: MessageHeader = bytes[metadata.member(root, 1)];
  metadata.check(root, 'Message');
  metadata.check(metadata.follow(metadata.member(root, 2)), MessageHeader[kind]);
  const message = Message.decode(bytes);
  if (message.isRecordBatch()) {
    const { length: rows, nodes } = message.header();
    const plausible = nodes.every((node) => node.length >= 0 && node.length <= MAX_BATCH_ROWS);
    if (!plausible || rows !== (nodes[0]?.length ?? 0)) throw new RangeError('a batch has an impossible length');
  }
  const end = start + length + message.bodyLength;
  if (!(message.bodyLength >= 0 && end <= file.size)) throw new RangeError('it has been cut short');
  return [kind, end];
}

async function checkStream(file: OpenFile): Promise<void> {
  for (let at = 0; at < file.size; ) {
    const message = await checkMessage(file, at);
    if (!message) return;
    if ((message[0] === MessageHeader.Schema) !== (at === 0)) throw new RangeError('it must start with its one schema');
    at = message[1];
  }
}

async function checkFile(file: OpenFile): Promise<void> {
  const end = file.size - 4 - MAGIC.length;
  const tail = await readBytes(file, end, 4 + MAGIC.length);
  if (!hasAt(tail, 4, MAGIC)) throw new RangeError('it has been cut short');
  const footer = new Flatbuffer(await readBytes(file, end - tail.readInt32LE(), tail.readInt32LE()));
  footer.check(footer.root, 'Footer');
  for (const [slot, kind] of [
    [2, MessageHeader.DictionaryBatch],
    [3, MessageHeader.RecordBatch],
  ]) {
    for (const block of footer.items(footer.root, slot, BLOCKS.itemBytes)) {
      const message = await checkMessage(file, Number(footer.view.getBigInt64(block, true)));
      if (message?.[0] !== kind) throw new RangeError('its footer points at no batch');
    }
  }
}

export async function checkFraming(file: OpenFile): Promise<void> {
  await (hasAt(await readBytes(file, 0, MAGIC.length), 0, MAGIC) ? checkFile(file) : checkStream(file));
}
