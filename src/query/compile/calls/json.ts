import { decodePath, type JsonPath, keyOfStep, type PathStep, positionOfStep } from '../../../core/json/path.js';
import { QUOTE } from '../../../core/json/scan.js';
import { type JsonTree, parseTree } from '../../../core/json/tree.js';
import { sum } from '../../../core/sum.js';
import { local, type Variable, when } from '../../../core/wasm/statements.js';
import { constant, type I32, type I64, load } from '../../../core/wasm/values.js';
import type { Expr } from '../../expr/expr.js';
import { constantText } from '../../expr/json-paths.js';
import { writeContains } from '../json/contains.js';
import {
  findElement,
  findMember,
  hasName,
  nameArguments,
  unescapeJson,
  unpackSpan,
  writeHasEscape,
} from '../json/kernels.js';
import { writeTake } from '../loops/loop-memory.js';
import type { LoopWriter } from '../loops/loop-writer.js';
import { type ByteSpan, type LoopOperand, orIfNull } from '../loops/operand.js';
import type { Inlined, Inliners } from './inlined.js';

/** Each step of a path, and each value that is sought, adds code and arguments to the loop. */
const MAX_INLINED_STEPS = 16;
/** No JSON array has this many elements. */
const MAX_POSITION = 2 ** 30;

const [LETTER_N] = Buffer.from('n');

/** A JSON value. Its length is 0 if there is none. */
interface Found {
  readonly address: Variable<I32>;
  readonly length: Variable<I32>;
}

function writeStep(writer: LoopWriter, { address, length }: ByteSpan, step: PathStep): I64 {
  const [key, position] = [keyOfStep(step), positionOfStep(step)];
  const next = local(constant('i64', 0));
  if (key !== undefined) next.set(findMember.call(address, length, ...nameArguments(writer, key)));
  if (position !== undefined && Math.abs(position) <= MAX_POSITION)
    next.set(next.or(findElement.call(address, length, writer.i32(position))));
  return next;
}

function writePath(writer: LoopWriter, document: LoopOperand, path: JsonPath): Found {
  const whole = writer.spanOf(document);
  const found = { address: local(whole.address), length: local(orIfNull(document.isNull, 0, whole.length)) };
  for (const step of path) {
    when(found.length, () => {
      const next = unpackSpan(writeStep(writer, found, step));
      found.address.set(next.address);
      found.length.set(next.length);
    });
  }
  return found;
}

function atPath(pathExpr: Expr, write: (found: Found, writer: LoopWriter) => LoopOperand): Inlined | undefined {
  const text = constantText(pathExpr);
  const path = text === undefined ? undefined : decodePath(text);
  if (!path || path.length > MAX_INLINED_STEPS) return undefined;
  return { givesNull: true, write: (writer, [document]) => write(writePath(writer, document, path), writer) };
}

function asText(found: Found): LoopOperand {
  const { address, length } = found;
  when(load.u8(address).eq(LETTER_N), () => length.set(0));
  const isNull = local(length.eq(0));
  when(load.u8(address).eq(QUOTE).and(isNull.xor(1)), () => {
    address.set(address.add(1));
    length.set(length.sub(2));
    when(writeHasEscape(found), () => {
      const text = writeTake(length);
      length.set(unescapeJson.call(address, length, text));
      address.set(text);
    });
  });
  return { form: 'bytes', isNull, span: () => found };
}

function testAtPath(path: Expr, write: (found: Found, writer: LoopWriter) => I32): Inlined | undefined {
  return atPath(path, (found, writer) => {
    const value = local(0);
    when(found.length, () => value.set(write(found, writer)));
    return { form: 'test', isNull: local(found.length.eq(0)), value };
  });
}

function countValues(tree: JsonTree): number {
  return typeof tree === 'string' ? 1 : 1 + sum([...tree.values()], countValues);
}

export const JSON_INLINERS: Inliners = {
  'json.extract': ({ args: [, path] }) =>
    atPath(path, (found) => ({ form: 'bytes', isNull: local(found.length.eq(0)), span: () => found })),
  'json.extract_text': ({ args: [, path] }) => atPath(path, asText),
  'json.has_key'({ args: [, path, key] }) {
    const name = constantText(key);
    if (name === undefined) return undefined;
    return testAtPath(path, ({ address, length }, writer) =>
      hasName.call(address, length, ...nameArguments(writer, name)),
    );
  },
  'json.contains'({ args: [, path, sought] }) {
    const json = constantText(sought);
    const part = json === undefined ? undefined : parseTree(json);
    if (part === undefined || countValues(part) > MAX_INLINED_STEPS) return undefined;
    return testAtPath(path, (found, writer) => writeContains(writer, found, part));
  },
};
