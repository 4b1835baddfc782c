import { createRequire } from 'node:module';
import { BitloomError } from '../core/errors.js';

/** The file that worker threads run. Only code that is still inside the installed package can find it. */
export function workerEntry(): string {
  try {
    return createRequire(import.meta.url).resolve('#worker');
  } catch (cause) {
    const message =
      "cannot find Bitloom's own files, which a bundle cannot hold. Mark the package as external in your bundler " +
      '(for esbuild, --external:bitloom), and install it where the bundle runs';
    throw new BitloomError('io', message, {}, { cause });
  }
}
