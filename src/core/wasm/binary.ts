// The pieces of WebAssembly's binary format: https://webassembly.github.io/spec/core/binary/

/** Bytes, one to a character. V8 joins strings far sooner than a cold process can fill arrays. */
export type Code = string;

export const byte = String.fromCharCode;

export type ValueType = 'i32' | 'i64' | 'f64' | 'v128';

export const TYPE_CODES: Readonly<Record<ValueType, Code>> = { i32: '\x7f', i64: '\x7e', f64: '\x7c', v128: '\x7b' };

/** LEB128. */
export function unsigned(value: number): Code {
  return value < 0x80 ? byte(value) : byte((value & 0x7f) | 0x80) + unsigned(value >>> 7);
}

/** Signed LEB128, of any safe integer. */
export function signed(value: number): Code {
  if (value >= -0x40 && value < 0x40) return byte(value & 0x7f);
  return byte((value & 0x7f) | 0x80) + signed(Math.floor(value / 0x80));
}

export function signedLong(value: bigint): Code {
  if (value >= -0x40n && value < 0x40n) return signed(Number(value));
  return byte(Number(value & 0x7fn) | 0x80) + signedLong(value >> 7n);
}

export function sized(content: Code): Code {
  return unsigned(content.length) + content;
}

export function list(items: readonly Code[]): Code {
  return unsigned(items.length) + items.join('');
}
