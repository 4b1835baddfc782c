import { createRequire } from 'node:module';
import type { RoaringBitmap32 } from 'roaring';

let bitmap: RoaringBitmap32 | undefined;

/**
 * A bitmap that never becomes garbage. Node unloads the addon before an exiting worker's last collection, and the
 * object's finalizer would then crash the process. The addon holds a view's bytes by a handle that no collection
 * clears, so the bytes are made to hold both objects.
 */
function permanentBitmap(): RoaringBitmap32 {
  const library = (createRequire(import.meta.url)('roaring') as typeof import('roaring')).RoaringBitmap32;
  const permanent = [new library()];
  const bytes = Object.assign(permanent[0].serialize('portable'), { permanent });
  permanent.push(library.unsafeFrozenView(bytes, 'unsafe_frozen_portable'));
  return permanent[0];
}

/** Builds roaring bitmaps, one at a time. The addon is loaded at the first, so queries that only read never load it. */
export class BitmapBuilder {
  private readonly bitmap: RoaringBitmap32;

  constructor() {
    bitmap ??= permanentBitmap();
    bitmap.clear();
    this.bitmap = bitmap;
  }

  /** Adds rows, and gives the portable form of all so far. */
  extend(rows: Int32Array): Uint8Array {
    this.bitmap.addMany(new Uint32Array(rows.buffer, rows.byteOffset, rows.length));
    this.bitmap.runOptimize();
    return this.bitmap.serialize('portable');
  }
}
