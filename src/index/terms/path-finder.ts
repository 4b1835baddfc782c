import { decodeText } from '../../core/bytes.js';
import { ByteInterner } from '../../core/vectors/byte-interner.js';
import { ANY_ELEMENT, type JsonTag, numberBody, pathPrefix, TAG, type TermPath } from './json-terms.js';
import { TermFinder } from './term-finder.js';

/** What one segment's index lists. Paths and values get terms as they are first seen, until a limit is met. */
export const JSON_LIMITS = {
  paths: 1 << 14,
  /** The most keys under one path, so that an object whose keys are ids does not use up the limit on paths. */
  keys: 1 << 11,
  /** The length of a path as `pathPrefix` spells it. This bounds the depth of nesting too. */
  pathLength: 256,
  /** The characters of a string or a number. */
  valueLength: 256,
  terms: 1 << 22,
  termBytes: 1 << 26,
};

const [QUOTE, BACKSLASH, COMMA, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY, N, T, F] =
  Buffer.from('"\\,{}[]ntf');
/** The most bytes that spell one UTF-16 unit: an escape. */
const MAX_SPELLED_UNIT = 6;
const LONE_SURROGATE = /\p{Surrogate}/u;
/** A path with more values than this seldom has one twice. */
const MAX_REMEMBERED_SCALARS = 1 << 16;
const FIRST_TAG = TAG.null.charCodeAt(0);
const NO_BYTES = new Uint8Array(0);

/** What each spelling of a key or a scalar was found to mean, so that it is decoded once. */
class Spellings<Meaning> {
  readonly interner = new ByteInterner();
  readonly meanings: Meaning[] = [];
}

class PathNode {
  readonly prefix: string;
  /** The codes of the terms that are only a tag, in the tags' order, or -1. */
  readonly codes = Object.keys(TAG).map(() => -1);
  readonly present: number;
  readonly members = new Map<TermPath[number], PathNode>();
  keys: Spellings<PathNode> | undefined;
  scalars: Spellings<number> | undefined;
  /** One way to write this path's last key, with its quotes. */
  spelling: Uint8Array = NO_BYTES;
  /** The first key below this path, and the key after its own, when last seen. Rows mostly keep one order. */
  firstKey: PathNode | undefined;
  nextKey: PathNode | undefined;
  /** The last object that had this key, and the part of `found` that its value gave. */
  object = -1;
  foundStart = 0;
  foundEnd = 0;

  constructor(prefix: string, present: number) {
    this.prefix = prefix;
    this.present = present;
  }
}

/**
 * Walks JSON as it is stored: valid, with no space between tokens. A path or a value is listed at first sight or
 * never, so a term has all of its rows. What is not listed leaves a mark at the nearest path that is.
 */
export class PathFinder extends TermFinder {
  private readonly limits: typeof JSON_LIMITS;
  private readonly root = new PathNode('', -1);
  private paths = 0;
  private objects = 0;
  private hasRepeatedKey = false;
  private bytes: Uint8Array = NO_BYTES;
  private view: DataView = new DataView(this.bytes.buffer);
  private end = 0;

  constructor(limits = JSON_LIMITS) {
    super();
    this.limits = limits;
  }

  find(bytes: Uint8Array, view: DataView, start: number, end: number): void {
    this.bytes = bytes;
    this.view = view;
    this.end = end;
    if (start < end) this.walk(this.root, start);
    if (!this.hasRepeatedKey) return;
    const kept = this.found.subarray(0, this.count).filter((code) => code >= 0);
    this.found.set(kept);
    this.count = kept.length;
    this.hasRepeatedKey = false;
  }

  /** Each of these returns the end of the value that starts at `at`. */
  private walk(node: PathNode, at: number): number {
    switch (this.bytes[at]) {
      case OPEN_OBJECT:
        return this.walkObject(node, at);
      case OPEN_ARRAY:
        return this.walkArray(node, at);
      case N:
        this.addTag(node, TAG.null);
        return at + 'null'.length;
      case T:
        this.addTag(node, TAG.true);
        return at + 'true'.length;
      case F:
        this.addTag(node, TAG.false);
        return at + 'false'.length;
      default: {
        const end = this.bytes[at] === QUOTE ? this.skipString(at) : this.skipValue(at);
        const code = this.scalarCode(node, at, end);
        if (code < 0) this.addTag(node, TAG.unlistedValue);
        else this.add(code);
        return end;
      }
    }
  }

  private walkObject(node: PathNode, start: number): number {
    this.addTag(node, TAG.object);
    if (this.bytes[start + 1] === CLOSE_OBJECT) return start + 2;
    const object = this.objects++;
    let at = start;
    let previous: PathNode | undefined;
    do {
      let member = previous ? previous.nextKey : node.firstKey;
      let keyEnd: number;
      if (member && this.isAt(member.spelling, at + 1)) keyEnd = at + 1 + member.spelling.length;
      else {
        keyEnd = this.skipString(at + 1);
        member = this.keyNode(node, at + 1, keyEnd);
        if (previous) previous.nextKey = member;
        else node.firstKey = member;
      }
      previous = member;
      if (member?.object === object) {
        // Of repeated keys, the last counts.
        this.found.fill(-1, member.foundStart, member.foundEnd);
        this.hasRepeatedKey = true;
      }
      if (member) member.object = object;
      at = this.walkMember(node, member, keyEnd + 1);
    } while (at < this.end && this.bytes[at] === COMMA);
    return at + 1;
  }

  private walkArray(node: PathNode, start: number): number {
    this.addTag(node, TAG.array);
    if (this.bytes[start + 1] === CLOSE_ARRAY) return start + 2;
    const member = this.memberNode(node, ANY_ELEMENT);
    let at = start;
    do at = this.walkMember(node, member, at + 1);
    while (at < this.end && this.bytes[at] === COMMA);
    return at + 1;
  }

  private walkMember(parent: PathNode, member: PathNode | undefined, at: number): number {
    if (!member) {
      this.addTag(parent, TAG.unlistedMember);
      return this.skipValue(at);
    }
    member.foundStart = this.count;
    this.add(member.present);
    const end = this.walk(member, at);
    member.foundEnd = this.count;
    return end;
  }

  private isAt(spelling: Uint8Array, start: number): boolean {
    const { bytes } = this;
    for (let i = 0; i < spelling.length; i++) if (bytes[start + i] !== spelling[i]) return false;
    return true;
  }

  private skipString(start: number): number {
    const { bytes, end } = this;
    let at = start + 1;
    while (at < end && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
    return at + 1;
  }

  private skipValue(start: number): number {
    const { bytes, end } = this;
    let at = start;
    for (let depth = 0; at < end; ) {
      const byte = bytes[at];
      if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY ? depth-- === 0 : byte === COMMA && depth === 0) break;
      at = byte === QUOTE ? this.skipString(at) : at + 1;
    }
    return at;
  }

  private addTag(node: PathNode, tag: (typeof TAG)[JsonTag]): void {
    const place = tag.charCodeAt(0) - FIRST_TAG;
    if (node.codes[place] < 0) node.codes[place] = this.codeOf(node.prefix + tag);
    this.add(node.codes[place]);
  }

  private keyNode(parent: PathNode, start: number, end: number): PathNode | undefined {
    parent.keys ??= new Spellings();
    const { interner, meanings } = parent.keys;
    const known = interner.find(this.view, start, end);
    if (known >= 0) return meanings[known];
    const key = this.readString(start, end, this.limits.pathLength);
    const node = key === undefined ? undefined : this.memberNode(parent, key);
    if (!node) return undefined;
    meanings[interner.intern(this.bytes, this.view, start, end)] = node;
    node.spelling = new Uint8Array(this.bytes.subarray(start, end));
    return node;
  }

  private memberNode(parent: PathNode, step: TermPath[number]): PathNode | undefined {
    const { limits } = this;
    const known = parent.members.get(step);
    if (known || this.paths >= limits.paths || parent.members.size >= limits.keys) return known;
    const prefix = parent.prefix + pathPrefix([step]);
    if (prefix.length > limits.pathLength) return undefined;
    const node = new PathNode(prefix, this.codeOf(prefix + TAG.present));
    parent.members.set(step, node);
    this.paths++;
    return node;
  }

  /** -1 if the string or number is not listed. */
  private scalarCode(node: PathNode, start: number, end: number): number {
    node.scalars ??= new Spellings();
    const { interner, meanings } = node.scalars;
    const known = interner.find(this.view, start, end);
    if (known >= 0) return meanings[known];
    const isString = this.bytes[start] === QUOTE;
    const body = isString ? this.readString(start, end, this.limits.valueLength) : this.readNumber(start, end);
    if (body === undefined) return -1;
    const term = node.prefix + (isString ? TAG.string : TAG.number) + body;
    const isFull = this.terms.size >= this.limits.terms || this.terms.byteLength >= this.limits.termBytes;
    if (isFull) return this.knownCodeOf(term);
    const code = this.codeOf(term);
    if (interner.size < MAX_REMEMBERED_SCALARS) meanings[interner.intern(this.bytes, this.view, start, end)] = code;
    return code;
  }

  private readNumber(start: number, end: number): string | undefined {
    return end - start > this.limits.valueLength ? undefined : numberBody(decodeText(this.bytes, start, end));
  }

  /** Undefined if it is too long, or has no UTF-8. */
  private readString(start: number, end: number, maxLength: number): string | undefined {
    if (end - start - 2 > MAX_SPELLED_UNIT * maxLength) return undefined;
    const spelled = decodeText(this.bytes, start + 1, end - 1);
    if (!spelled.includes('\\')) return spelled.length > maxLength ? undefined : spelled;
    const text: string = JSON.parse(`"${spelled}"`);
    return text.length > maxLength || LONE_SURROGATE.test(text) ? undefined : text;
  }
}
