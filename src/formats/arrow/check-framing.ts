// The Arrow library trusts the counts and offsets in a file's metadata: one damaged byte can make it loop or
// allocate without end. So they are checked before it sees the file.
import { Message, MessageHeader } from 'apache-arrow';
import { BitloomError } from '../../core/errors.js';
import { hasAt } from '../ascii.js';
import { unsupportedType } from '../binary/declared-types.js';
import type { InputFile } from '../input/stored-bytes.js';
import { BLOCKS, columnTypeIds, Flatbuffer } from './flatbuffer.js';

const MAGIC = 'ARROW1';
const FEATHER_1_MAGIC = 'FEA1';
const CONTINUATION = -1;
const MAX_BATCH_ROWS = 2 ** 31;

/** By their ids in Schema.fbs. The library cannot open a file that has one, whichever columns are wanted. */
const UNREADABLE_TYPES: Readonly<Record<number, string>> = { 22: 'RunEndEncoded', 25: 'ListView', 26: 'LargeListView' };

function checkTypes(metadata: Flatbuffer, schema: number, file: string): void {
  for (const { name, typeIds } of columnTypeIds(metadata, schema)) {
    const type = typeIds.map((id) => UNREADABLE_TYPES[id]).find(Boolean);
    if (type) throw unsupportedType(name, type, file);
  }
}

export interface NamedFile extends InputFile {
  readonly name: string;
}

async function readBytes({ handle, size }: InputFile, start: number, length: number): Promise<Buffer> {
  if (!(start >= 0 && length >= 0 && start + length <= size)) throw new RangeError('it has been cut short');
  return (await handle.read(Buffer.alloc(length), 0, length, start)).buffer;
}

/** Gives the message's kind and its end, or undefined for the mark that ends a stream. */
async function checkMessage(file: NamedFile, at: number): Promise<[kind: MessageHeader, end: number] | undefined> {
  const start = (await readBytes(file, at, 4)).readInt32LE() === CONTINUATION ? at + 8 : at + 4;
  const length = (await readBytes(file, start - 4, 4)).readInt32LE();
  if (length === 0) return undefined;
  const bytes = await readBytes(file, start, length);
  const metadata = new Flatbuffer(bytes);
  const { root } = metadata;
  const kind: MessageHeader = bytes[metadata.member(root, 1)];
  metadata.check(root, 'Message');
  const header = metadata.follow(metadata.member(root, 2));
  metadata.check(header, MessageHeader[kind]);
  if (kind === MessageHeader.Schema) checkTypes(metadata, header, file.name);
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

async function checkStream(file: NamedFile): Promise<void> {
  for (let at = 0; at < file.size; ) {
    const message = await checkMessage(file, at);
    if (!message) return;
    if ((message[0] === MessageHeader.Schema) !== (at === 0)) throw new RangeError('it must start with its one schema');
    at = message[1];
  }
}

async function checkFile(file: NamedFile): Promise<void> {
  const end = file.size - 4 - MAGIC.length;
  const tail = await readBytes(file, end, 4 + MAGIC.length);
  if (!hasAt(tail, 4, MAGIC)) throw new RangeError('it has been cut short');
  const footer = new Flatbuffer(await readBytes(file, end - tail.readInt32LE(), tail.readInt32LE()));
  footer.check(footer.root, 'Footer');
  const schema = footer.member(footer.root, 1);
  if (schema === 0) throw new RangeError('it has no schema');
  checkTypes(footer, footer.follow(schema), file.name);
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

export async function checkFraming(file: NamedFile): Promise<void> {
  const head = await readBytes(file, 0, MAGIC.length);
  if (hasAt(head, 0, FEATHER_1_MAGIC)) {
    const message = `${file.name} is in Feather version 1, which Bitloom does not support; write it as version 2`;
    throw new BitloomError('unsupported', message, { file: file.name });
  }
  await (hasAt(head, 0, MAGIC) ? checkFile(file) : checkStream(file));
}
