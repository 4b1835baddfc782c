// Native addons. Each is loaded at its first use on a thread, so a process pays only for those that it needs.

import { createRequire } from 'node:module';
import { BitloomError } from '../errors.js';

interface NativeLocks {
  /** A length of 0 means the whole file. Throws EAGAIN if another holds the lock. */
  tryLock(descriptor: number, offset: number, length: number, exclusive: boolean): void;
}

interface Addon {
  readonly name: string;
  /** What to load, if not the package's own entry. */
  readonly path?: string;
  readonly purpose: string;
  readonly remedy: string;
}

const PLATFORM = `${process.platform}-${process.arch}`;

/** These packages have an optional dependency for each platform, which holds the binary. */
const REINSTALL = 'Install Bitloom again on this platform, without --omit=optional, and not by copying node_modules';

function loader<Exports>({ name, path = name, purpose, remedy }: Addon): () => Exports {
  let loaded: Exports | undefined;
  return () => {
    try {
      loaded ??= createRequire(import.meta.url)(path) as Exports;
      return loaded;
    } catch (cause) {
      const problem = `cannot load the addon "${name}", which ${purpose}, in Node ${process.version} on ${PLATFORM}`;
      const reason = (cause as Error).message.split('\nRequire stack')[0].replaceAll('\n', ' ');
      throw new BitloomError('io', `${problem}. ${remedy}. The cause: ${reason}`, {}, { cause });
    }
  };
}

export const roaring = loader<typeof import('roaring')>({
  name: 'roaring',
  purpose: 'builds indexes',
  remedy:
    'Put "allowScripts": { "roaring": true } in your package.json, and run "npm rebuild roaring" with this version of ' +
    'Node. Where it has no prebuilt binary, that needs python3, make and a C++ compiler',
});

export const nativeLocks = loader<NativeLocks>({
  name: 'fs-native-extensions',
  // The package's entry takes five times as long to find this file as Node takes to load it, and every process that
  // reads takes a lock. The path is private to the package, so its exact version is pinned.
  path: `fs-native-extensions/prebuilds/${PLATFORM}/fs-native-extensions.node`,
  purpose: 'locks a database',
  remedy:
    'Install Bitloom again, on macOS or on Linux with glibc, x64 or arm64. In place of Alpine, which has musl, use ' +
    'an image such as node:22-slim',
});

export const lz4 = loader<typeof import('lz4-napi')>({
  name: 'lz4-napi',
  purpose: 'compresses text',
  remedy: REINSTALL,
});

export const snappy = loader<typeof import('snappy')>({
  name: 'snappy',
  purpose: 'compresses Parquet files',
  remedy: REINSTALL,
});

const checksums = loader<typeof import('@node-rs/crc32')>({
  name: '@node-rs/crc32',
  purpose: 'verifies stored data',
  remedy: REINSTALL,
});

export function crc32(bytes: Uint8Array, initial?: number): number {
  return checksums().crc32(bytes, initial);
}

/** Throws unless the addons that every database needs can be loaded. */
export function checkBasicAddons(): void {
  nativeLocks();
  checksums();
}
