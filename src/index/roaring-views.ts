import { existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { RoaringBitmap32 } from 'roaring';
import { copyArray } from '../core/bytes.js';
import { allocateDense, CONTAINER_WORDS, withDenseHeader } from './roaring-format.js';

// Lends plain words to roaring's SIMD routines. A view's containers all claim to be full, so it is good only for
// operations that ignore stored cardinalities, as an AND of two views does.
//
// No bitmap object may ever become garbage on a worker thread. Node unloads the addon before it finishes an exiting
// worker's last collection, and the object's finalizer would then crash the process.

let library: typeof RoaringBitmap32 | undefined;

/** Loaded on first use: that takes longer than opening a database and answering a one-column count. */
function roaringBitmap(): typeof RoaringBitmap32 {
  library ??= loadAddon().RoaringBitmap32;
  return library;
}

/**
 * The package finds its addon with an installer's library, which takes ten times as long to load as the addon does.
 * What it then adds in JavaScript, such as iterators, is not used here. So it is asked only if there is any doubt.
 */
function loadAddon(): typeof import('roaring') {
  const require = createRequire(import.meta.url);
  const folder = join(dirname(require.resolve('roaring')), 'native');
  const prefix = `roaring-node-v${process.versions.modules}-${process.platform}-${process.arch}-`;
  const builds = existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith(prefix)) : [];
  return require(builds.length === 1 ? join(folder, builds[0], 'roaring.node') : 'roaring');
}

/** Shares the memory of words from `allocateDense`. For the main thread only. */
export function viewOf(words: Int32Array): RoaringBitmap32 {
  return roaringBitmap().unsafeFrozenView(withDenseHeader(words), 'unsafe_frozen_portable');
}

interface Window {
  readonly words: Int32Array;
  readonly view: RoaringBitmap32;
}

/** Two for each number of containers. */
const windows: Window[] = [];

/** The bitmap objects that must outlive even this module. */
const permanent: RoaringBitmap32[] = [];

/** A view of a copy of `words`, valid until the next call for the same side. */
export function viewOfCopy(words: Int32Array, side: 0 | 1): RoaringBitmap32 {
  const containers = words.length / CONTAINER_WORDS;
  windows[2 * containers + side] ??= createWindow(containers);
  const window = windows[2 * containers + side];
  copyArray(words, window.words);
  return window.view;
}

function createWindow(containers: number): Window {
  const words = allocateDense(containers);
  return { words, view: permanentViewOf(words) };
}

/** A thread may keep the memory of this many reused sets for good, so as to count them without a copy. */
let spareViews = 8;

/** Shares the memory of words from `allocateDense`, and never frees it. Null once the thread has had its share. */
export function lastingViewOf(words: Int32Array): RoaringBitmap32 | null {
  if (spareViews === 0) return null;
  spareViews--;
  return permanentViewOf(words);
}

function permanentViewOf(words: Int32Array): RoaringBitmap32 {
  // The addon holds a view's bytes by a handle that no collection clears, and through them it holds the whole list.
  const bytes = Object.assign(withDenseHeader(words), { permanent });
  const view = roaringBitmap().unsafeFrozenView(bytes, 'unsafe_frozen_portable');
  permanent.push(view);
  return view;
}

let reusedBitmap: RoaringBitmap32 | undefined;

/** The portable form of a view's bits. */
export function serializeView(view: RoaringBitmap32): Uint8Array {
  if (!reusedBitmap) {
    reusedBitmap = new (roaringBitmap())();
    permanent.push(reusedBitmap);
  }
  reusedBitmap.copyFrom(view);
  // An AND counts each container afresh, and picks its kind to suit.
  reusedBitmap.andInPlace(view);
  reusedBitmap.runOptimize();
  const bytes = reusedBitmap.serialize('portable');
  reusedBitmap.clear();
  return bytes;
}
