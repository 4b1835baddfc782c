import { debuglog } from 'node:util';
import { spend } from '../../core/work-meter.js';
import type { Source } from './operand.js';
import { RUNTIME } from './runtime.js';

export type CompiledLoop = (args: unknown[], count: number, first?: unknown, second?: unknown) => unknown;

/** Run with NODE_DEBUG=bitloom-kernels to print each function as it is compiled. */
const print = debuglog('bitloom-kernels');

const UNROLLED_COPIES = 4;
const MAX_UNROLLED_LINES = 24;

/** Nanoseconds to work out a line, and to compile it. */
const LINE_COST = 2000;

const MAX_CACHED_LOOPS = 2000;
const loopsBySource = new Map<Source, CompiledLoop>();

/**
 * Assembles one function. Values reach it as arguments, so queries of one shape share it and its optimised
 * machine code. The source names each argument's class, since a loop that meets several array types is slow.
 */
export class CodeWriter {
  readonly args: unknown[] = [];
  private readonly prologue: Source[] = [];
  private readonly body: Source[] = [];
  private depth = 1;
  private nextName = 0;

  name(hint: string): Source {
    return `${hint}${this.nextName++}`;
  }

  argument(hint: string, value: unknown): Source {
    const kind = typeof value === 'object' && value ? value.constructor.name : typeof value;
    return this.hoist(hint, `args[${this.args.push(value) - 1}] /* ${kind} */`);
  }

  /** Evaluates `value` once a call, ahead of all else. */
  hoist(hint: string, value: Source): Source {
    const name = this.name(hint);
    this.prologue.push(`  const ${name} = ${value};`);
    return name;
  }

  line(source: Source): void {
    spend(LINE_COST);
    this.body.push(`${'  '.repeat(this.depth)}${source}`);
  }

  constant(hint: string, value: Source): Source {
    return this.declare('const', hint, value);
  }

  variable(hint: string, value: Source): Source {
    return this.declare('let', hint, value);
  }

  block(head: Source, writeBody: () => void): void {
    this.line(`${head} {`.trimStart());
    this.depth++;
    writeBody();
    this.depth--;
    this.line('}');
  }

  /**
   * Writes the body once, and repeats a short one with `between` after each copy. V8 reloads every array's
   * address on each turn of a loop, which for a short body is a third of the time.
   */
  unrolled(writeBody: () => void, between: Source): void {
    const start = this.body.length;
    this.block('', writeBody);
    this.line(between);
    const copy = this.body.slice(start);
    if (copy.length <= MAX_UNROLLED_LINES) for (let i = 1; i < UNROLLED_COPIES; i++) this.body.push(...copy);
  }

  /** The function takes `args`, `count` and then `parameters`. */
  compile(name: string, parameters: readonly string[]): CompiledLoop {
    const head = `function ${name}(${['args', 'count', ...parameters].join(', ')}) {`;
    const source = [head, ...this.prologue, ...this.body, '}'].join('\n');
    let loop = loopsBySource.get(source);
    if (!loop) {
      print('%s', source);
      const link = new Function(...Object.keys(RUNTIME), `'use strict'; return ${source}`);
      loop = link(...Object.values(RUNTIME)) as CompiledLoop;
      if (loopsBySource.size === MAX_CACHED_LOOPS) loopsBySource.delete(loopsBySource.keys().next().value as Source);
      loopsBySource.set(source, loop);
    }
    return loop;
  }

  private declare(keyword: 'const' | 'let', hint: string, value: Source): Source {
    const name = this.name(hint);
    this.line(`${keyword} ${name} = ${value};`);
    return name;
  }
}
