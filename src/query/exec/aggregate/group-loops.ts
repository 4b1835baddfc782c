import type { Allocate } from '../../../core/vector-ops.js';
import type { Frame } from '../../compile/frame.js';
import { Kernel } from '../../compile/kernel.js';
import type { Source } from '../../compile/operand.js';
import type { Scope } from '../../compile/scope.js';
import { isVolatile } from '../../expr/effects.js';
import type { Expr } from '../../expr/expr.js';
import { KeySearch } from '../hash/key-search.js';
import type { GroupFormat, State } from './group-format.js';
import type { GroupTable } from './group-table.js';
import { isColumnSum, sumRuns } from './run-sums.js';
import { searchedGroups, writeDirectGrouping, writeSlotClaims, writeTotals, writeUpdates } from './write-grouping.js';

/** More running totals than this do not fit the processor's registers, so they take several loops. */
const STATES_PER_LOOP = 6;

/** Adds a frame's rows to their groups. */
export interface Loop {
  run(frame: Frame, table: GroupTable, weights?: Int32Array): void;
}

function argumentsOf(states: readonly State[]): Expr[] {
  return states.flatMap(({ argument }) => argument ?? []);
}

/** For frames whose rows all belong to the group at `table.current`. */
export function totalsLoop(scope: Scope, states: readonly State[], weight: Source, allocate: Allocate): Loop {
  const sums = states.filter((state) => isColumnSum(scope, state));
  const all = generatedTotals(scope, states, weight);
  if (sums.length === 0) return all;
  const others = generatedTotals(
    scope,
    states.filter((state) => !isColumnSum(scope, state)),
    weight,
  );
  return {
    run: (frame, table, weights) => (sumRuns(sums, frame, table, allocate) ? others : all).run(frame, table, weights),
  };
}

function generatedTotals(scope: Scope, states: readonly State[], weight: Source): Loop {
  // A second loop would see other values of a volatile argument.
  const perLoop = argumentsOf(states).some(isVolatile) ? states.length : STATES_PER_LOOP;
  const kernels = Array.from({ length: Math.ceil(states.length / perLoop) }, (_, i) => {
    const some = states.slice(i * perLoop, (i + 1) * perLoop);
    return new Kernel(scope, argumentsOf(some), ['totalRows', 'table', 'weights'], (writer) =>
      writeTotals(writer, some, weight),
    );
  });
  return {
    run(frame, table, weights): void {
      for (const kernel of kernels) kernel.run(frame, table, weights);
    },
  };
}

/** A direct table with this many slots outgrows the nearer caches, and new groups keep turning up in it. */
const MIN_CLAIMED_SLOTS = 1 << 14;

/** Chooses the loop that suits the table and its keys, of which there is at least one. */
export function groupingLoop(
  scope: Scope,
  table: GroupTable,
  keys: readonly Expr[],
  weight: Source,
  allocate: Allocate,
): Loop {
  const { format } = table;
  if (!format.directSlots) {
    const search = new KeySearch(scope, keys, searchedGroups(table, keys));
    return twoPassLoop(scope, table, weight, (frame) => search.run(frame, allocate));
  }
  if (format.directSlots < MIN_CLAIMED_SLOTS) return onePassLoop(scope, format, keys, weight);
  const claim = new Kernel(scope, keys, ['claimSlots', 'table', 'places'], (writer) =>
    writeSlotClaims(writer, format, keys),
  );
  return twoPassLoop(scope, table, weight, (frame) => {
    const places = allocate(Int32Array, frame.count);
    table.reserve(frame.count);
    claim.run(frame, table, places);
    return places;
  });
}

function onePassLoop(scope: Scope, format: GroupFormat, keys: readonly Expr[], weight: Source): Loop {
  const exprs = [...keys, ...argumentsOf(format.states)];
  const kernel = new Kernel(scope, exprs, ['groupRows', 'table', 'weights'], (writer) =>
    writeDirectGrouping(writer, format, keys, weight),
  );
  return {
    run(frame, table, weights): void {
      table.reserve(frame.count);
      kernel.run(frame, table, weights);
    },
  };
}

/** Finds all of a frame's records before it updates any, so that no update waits on a search. */
function twoPassLoop(scope: Scope, table: GroupTable, weight: Source, placesOf: (frame: Frame) => Int32Array): Loop {
  const { states } = table.format;
  const update = new Kernel(scope, argumentsOf(states), ['updateGroups', 'places', 'weights'], (writer) =>
    writeUpdates(writer, table, weight),
  );
  return {
    run(frame, _, weights): void {
      const places = placesOf(frame);
      if (states.length > 0) update.run(frame, places, weights);
    },
  };
}
