import { BlockArena } from '../blocks.js';
import { type CsvLayout, CsvParser } from '../csv/csv-parser.js';
import { type JsonLayout, JsonParser } from '../json/json-parser.js';
import type { Chunk, ColumnPlan, FieldRules, ParsedChunk } from './chunk.js';

export type TextLayout = CsvLayout | JsonLayout;

export interface ParseRequest {
  readonly chunk: Chunk;
  readonly layout: TextLayout;
  readonly plans: readonly ColumnPlan[];
  readonly rules: FieldRules;
  /** Shared memory for the batches. */
  readonly output: Uint8Array;
}

export function parseChunk({ chunk, layout, plans, rules, output }: ParseRequest): ParsedChunk {
  const parser =
    layout.kind === 'csv' ? new CsvParser(chunk, plans, rules, layout) : new JsonParser(chunk, plans, rules, layout);
  return parser.parse(new BlockArena(output));
}
