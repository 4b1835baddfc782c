// Changed copies of JSON values, by the rules of PostgreSQL's `jsonb`.
import { BitloomError } from '../errors.js';
import { quoteForMessage } from '../text/characters.js';
import { positionOfStep, stepOfText } from './path.js';
import { jsonKind, unquote } from './scan.js';
import type { JsonTree } from './tree.js';

type Container = Exclude<JsonTree, string>;

function refusal(message: string, sqlState = '22023'): BitloomError {
  return new BitloomError('data', message, { sqlState });
}

function asContainer(tree: JsonTree, action: string): Container {
  if (typeof tree === 'string') throw refusal(`cannot ${action} a JSON ${jsonKind(tree)}`);
  return tree;
}

/** `||`. Two objects merge. Anything else that is no array counts as an array of one. */
export function concatenate(first: JsonTree, second: JsonTree): JsonTree {
  if (first instanceof Map && second instanceof Map) return new Map([...first, ...second]);
  return [first, second].flat();
}

/** Takes keys from an object, or strings from an array. */
export function withoutNames(tree: JsonTree, names: ReadonlySet<unknown>): JsonTree {
  const container = asContainer(tree, 'delete from');
  if (container instanceof Map) return new Map([...container].filter(([key]) => !names.has(key)));
  return container.filter(
    (item) => typeof item !== 'string' || jsonKind(item) !== 'string' || !names.has(unquote(item)),
  );
}

export function withoutPosition(tree: JsonTree, position: number): JsonTree {
  const array = asContainer(tree, 'delete from');
  if (array instanceof Map) throw refusal('cannot delete from a JSON object by position');
  const place = position < 0 ? array.length + position : position;
  return array.filter((_, i) => i !== place);
}

export function withoutNulls(tree: JsonTree): JsonTree {
  if (typeof tree === 'string') return tree;
  if (Array.isArray(tree)) return tree.map(withoutNulls);
  return new Map([...tree].filter(([, value]) => value !== 'null').map(([key, value]) => [key, withoutNulls(value)]));
}

/** What to do at the end of a path. An array's place is counted from its start, and may lie outside it. */
interface Change {
  inObject(object: Map<string, JsonTree>, key: string): void;
  inArray(array: JsonTree[], place: number): void;
}

/** Changes `tree` itself. Nothing happens unless all but the last step lead to a container. */
function changeAt(tree: JsonTree, path: readonly (string | null)[], change: Change): JsonTree {
  let node: JsonTree | undefined = asContainer(tree, 'follow a path in');
  for (const [i, step] of path.entries()) {
    if (node === undefined) break;
    if (step === null) throw refusal(`step ${i + 1} of the path is NULL`, '22004');
    if (typeof node === 'string') break;
    const isLast = i === path.length - 1;
    if (node instanceof Map) {
      if (isLast) change.inObject(node, step);
      node = node.get(step);
      continue;
    }
    const position = positionOfStep(stepOfText(step));
    if (position === undefined)
      throw refusal(`step ${i + 1} of the path meets an array, and ${quoteForMessage(step)} is no integer`, '22P02');
    const place: number = position < 0 ? node.length + position : position;
    if (isLast) change.inArray(node, place);
    node = node[place];
  }
  return tree;
}

/** `#-`. */
export function deleteAt(tree: JsonTree, path: readonly (string | null)[]): JsonTree {
  return changeAt(tree, path, {
    inObject: (object, key) => object.delete(key),
    inArray: (array, place) => place >= 0 && array.splice(place, 1),
  });
}

/** `jsonb_set`. A place outside an array adds the value at the nearer end. */
export function setAt(tree: JsonTree, path: readonly (string | null)[], value: JsonTree, mayAdd: boolean): JsonTree {
  return changeAt(tree, path, {
    inObject: (object, key) => (mayAdd || object.has(key)) && object.set(key, value),
    inArray(array, place) {
      if (place >= 0 && place < array.length) array[place] = value;
      else if (mayAdd) array[place < 0 ? 'unshift' : 'push'](value);
    },
  });
}
