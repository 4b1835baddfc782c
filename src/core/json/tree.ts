// A JSON value taken apart, for work that visits all of it. Unlike `JSON.parse`, this keeps every digit.
import { BitloomError } from '../errors.js';
import { CHARACTER_COST, spend } from '../threads/work-meter.js';
import { unquote, valueEnd } from './scan.js';

/** A scalar is its JSON text. */
export type JsonTree = string | JsonTree[] | Map<string, JsonTree>;

/** Trees are walked by recursion, so their depth is bounded well within the stack. */
const MAX_JSON_DEPTH = 1000;

/** Of repeated keys, the last counts. */
export function parseTree(json: string): JsonTree {
  spend(json.length * CHARACTER_COST);
  let at = 0;
  const token = (): string => {
    const start = at;
    at = valueEnd(json, start);
    return json.slice(start, at);
  };
  const value = (depth: number): JsonTree => {
    const opener = json[at];
    if (opener !== '[' && opener !== '{') return token();
    if (depth === MAX_JSON_DEPTH) throw new BitloomError('limit', `JSON is nested more than ${MAX_JSON_DEPTH} deep`);
    const tree = opener === '[' ? ([] as JsonTree[]) : new Map<string, JsonTree>();
    at++;
    if (json[at] === ']' || json[at] === '}') {
      at++;
      return tree;
    }
    do {
      if (Array.isArray(tree)) tree.push(value(depth + 1));
      else {
        const key = unquote(token());
        at++;
        tree.set(key, value(depth + 1));
      }
    } while (json[at++] === ',');
    return tree;
  };
  return value(0);
}

export function printTree(tree: JsonTree): string {
  if (typeof tree === 'string') return tree;
  let items = '';
  if (Array.isArray(tree)) for (const element of tree) items += `${items && ','}${printTree(element)}`;
  else for (const [key, value] of tree) items += `${items && ','}${JSON.stringify(key)}:${printTree(value)}`;
  return Array.isArray(tree) ? `[${items}]` : `{${items}}`;
}
