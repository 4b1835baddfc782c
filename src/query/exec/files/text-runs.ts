import { readSync } from 'node:fs';
import { peek } from '../../../core/memory/borrowed.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { BlockPool } from '../../../formats/blocks.js';
import { IGNORED_FIELD } from '../../../formats/csv/csv-parser.js';
import type { SharedFile } from '../../../formats/input/stored-bytes.js';
import { blockSizeFor, type ParsedChunk, type TextSpan } from '../../../formats/records/chunk.js';
import { parseChunk, type TextLayout } from '../../../formats/records/parse-chunk.js';
import { Destination, samePlans } from '../../../table/load/destination.js';
import type { FileSet, TextPart } from '../../logical/files.js';
import type { Workspace } from '../pipeline/pipeline.js';
import { notAsSurveyed, type RunReader } from './part-reader.js';

export function textRuns(
  part: TextPart,
  { descriptor }: SharedFile,
  wanted: readonly number[],
  { evidence, guessed, named }: FileSet,
  { context }: Workspace,
): RunReader {
  const { name, runs, rules } = part;
  const destination = Destination.restore(evidence);
  const decided = destination.plans;
  // While a JSON file's columns are only a guess, all of them are parsed, so that an unknown key is noticed.
  const parsesAll = guessed && part.layout.kind === 'json';
  const checked = part.columns.flatMap((place, column) => (parsesAll || (guessed && named.has(place)) ? column : []));
  const parsed = [...new Set([...checked, ...wanted])];
  const picked = wanted.map((column) => parsed.indexOf(column));
  const layout = parsesAll ? part.layout : narrowed(part.layout, parsed);
  const blocks = context.local(BlockPool);
  const output = blocks.take();

  const parse = ({ offset, length, last }: TextSpan): ParsedChunk => {
    const block = blocks.take(blockSizeFor(length));
    try {
      if (readSync(descriptor, block, 0, length, offset) < length) throw notAsSurveyed(name);
      const plans = parsed.map((column) => destination.plans[part.columns[column]]);
      return parseChunk({ chunk: { block, length, last }, layout, plans, rules, output });
    } finally {
      blocks.give(block);
    }
  };

  /** Whether the span was cut between records, and its values leave the types and spellings as they were. */
  const bearsOutGuess = (result: ParsedChunk, { length, last }: TextSpan): boolean => {
    for (const [i, grown] of result.evidence) destination.learn(part.columns[parsed[i]], grown, (example) => example);
    const closes = last && layout.kind === 'json' && layout.array;
    const whole = result.consumed === length && result.closed === closes;
    return whole && destination.settled && samePlans(decided, destination.plans);
  };

  return {
    read(run): Batch[] {
      const result = parse(runs[run]);
      if (result.outgrown || result.badRows.length > 0 || (guessed && !bearsOutGuess(result, runs[run])))
        throw notAsSurveyed(name);
      return result.batches.map((batch) => {
        const { length, columns } = peek(batch);
        return { length, columns: picked.map((place) => columns[place]) };
      });
    },
    close: () => blocks.give(output),
  };
}

function narrowed(layout: TextLayout, wanted: readonly number[]): TextLayout {
  if (layout.kind === 'json') return { ...layout, unknownKeys: 'ignore' };
  const places = new Map(wanted.map((column, place) => [column, place]));
  return { ...layout, fields: layout.fields.map((own) => (own < 0 ? own : (places.get(own) ?? IGNORED_FIELD))) };
}
