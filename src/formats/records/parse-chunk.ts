import { withKernelArrays } from '../../core/wasm/arrays.js';
import { currentMachine } from '../../core/wasm/machine.js';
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
  const arena = new BlockArena(output);
  if (layout.kind === 'json') return new JsonParser(chunk, plans, rules, layout).parse(arena);
  return withKernelArrays(currentMachine(), (arrays) =>
    new CsvParser(chunk, plans, rules, layout, arrays).parse(arena),
  );
}
