// A load that has a label is applied once. Its label and its answer are committed with its rows.
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { RelationName } from '../../core/names.js';
import type { InputSource } from '../../formats/input/input.js';
import type { Snapshot } from '../catalog.js';
import type { TableLoadResult } from './options.js';

/** The answer of the load that brought this label to this table, if there was one. */
export function earlierResult(
  snapshot: Snapshot,
  name: RelationName,
  label: string | undefined,
): TableLoadResult | undefined {
  const table = snapshot.table(name);
  if (!table || label === undefined) return undefined;
  const load = snapshot.loads.findLast((each) => each.label === label && each.tableId === table.id);
  if (!load) return undefined;
  const { rows, rejected, created, notes } = load;
  const columns = table.schema.columns.map(({ name, type }) => ({ name, type }));
  return { rows, rejected, created, columns, notes: [...notes] };
}

/** Reads the streams to their ends, since a sender may not listen for the answer until it has sent everything. */
export async function discardStreams(sources: readonly InputSource[], signal?: AbortSignal): Promise<void> {
  for (const source of sources) {
    if (typeof source === 'string' || source instanceof Uint8Array) continue;
    await pipeline(source, new Writable({ write: (_chunk, _encoding, done) => done() }), { signal });
  }
}
