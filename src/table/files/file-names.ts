// Names are random, so any thread can make one and none is ever used twice. They hold nothing that a user wrote.

import { randomToken } from '../../core/random-token.js';

export const LOCK_FILE = 'writer.lock';

/** A subdirectory, for data files that the log does not account for. */
export const SET_ASIDE_DIRECTORY = 'set-aside';

const SEALED = /^([0-9a-f]{12})-[0-9a-f]{12}\.(?:segment|index)$/;
const MANIFEST = /^manifest-(\d{8,15})\.log(\.tmp)?$/;

export function sealedFileName(prefix: string, kind: 'segment' | 'index'): string {
  return `${prefix}-${randomToken()}.${kind}`;
}

/** Undefined if the name is not that of a segment or an index. */
export function sealedFilePrefix(name: string): string | undefined {
  return SEALED.exec(name)?.[1];
}

export function memoryFileName(): string {
  return `memory-${randomToken()}-${randomToken()}`;
}

export function manifestName(generation: number): string {
  return `manifest-${String(generation).padStart(8, '0')}.log`;
}

export function draftManifestName(generation: number): string {
  return `${manifestName(generation)}.tmp`;
}

export function isDraftManifest(name: string): boolean {
  return MANIFEST.exec(name)?.[2] !== undefined;
}

/** Ascending. */
export function generationsAmong(names: readonly string[]): number[] {
  const matches = names.map((name) => MANIFEST.exec(name));
  return matches.flatMap((match) => (match && !match[2] ? [Number(match[1])] : [])).sort((a, b) => a - b);
}
