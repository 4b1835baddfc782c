import type { TextSpan } from '../../formats/records/chunk.js';
import { chunkBytesFor } from '../../formats/records/chunk-reader.js';
import type { TextSource } from './text-source.js';

/** How much text before a cut is searched for the end of a record. */
const WINDOW_BYTES = 16 * 1024;
/** Where no end of a record is found, a span grows by another chunk, up to this many. */
const MAX_SPAN_CHUNKS = 4;

/**
 * Cuts a text into spans that probably hold whole records, without reading it through, and estimates its rows.
 * Undefined if no cuts are found, or if the text seems to have a row of units or totals, which only a full read can
 * confirm.
 */
export async function guessSpans(source: TextSource): Promise<{ spans: TextSpan[]; rows: number } | undefined> {
  const { input, shape } = source;
  if (shape.units) return undefined;
  const { handle, size } = await input.toFile(true);
  const textBefore = async (end: number): Promise<Uint8Array> => {
    const text = new Uint8Array(Math.max(0, Math.min(WINDOW_BYTES, end - shape.start.offset)));
    await handle.read(text, 0, text.length, end - text.length);
    return text;
  };
  try {
    if (shape.findTotals?.(await textBefore(size))) return undefined;
    const step = chunkBytesFor(shape.columns?.length ?? 0);
    const spans: TextSpan[] = [];
    let { offset } = shape.start;
    for (let end = offset + step; end < size; end += step) {
      if (end - offset > MAX_SPAN_CHUNKS * step) return undefined;
      const cut = shape.findCut(await textBefore(end));
      if (cut <= 0) continue;
      const length = end - WINDOW_BYTES + cut - offset;
      spans.push({ offset, length, last: false });
      offset += length;
    }
    spans.push({ offset, length: Math.max(0, size - offset), last: true });
    return { spans, rows: Math.ceil((source.sampleRows * size) / (shape.sample.length || 1)) };
  } finally {
    await input.stored.rest();
  }
}
