import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { BitloomError } from '../../../core/errors.js';
import { compareScalars } from '../../../core/values/values.js';

/** The paths in order, with each glob's matches sorted by name. A file that is named just so is no glob. */
export async function expandPaths(patterns: readonly string[], signal: AbortSignal | undefined): Promise<string[]> {
  const found: string[][] = [];
  for (const pattern of patterns) {
    if (/^[a-z][a-z\d]+:\/\//i.test(pattern))
      throw new BitloomError('unsupported', `Bitloom does not support URLs such as ${pattern}; name a local file`);
    found.push(/[*?[]/.test(pattern) && !existsSync(pattern) ? await matchesOf(pattern, signal) : [pattern]);
  }
  return found.flat();
}

async function matchesOf(pattern: string, signal: AbortSignal | undefined): Promise<string[]> {
  const { glob } = await import('tinyglobby');
  // Only *, ** , ? and [] are special.
  const escaped = pattern.replace(/[(){}]|^!/g, '\\$&');
  const paths = await glob(escaped, { absolute: isAbsolute(pattern), expandDirectories: false, signal });
  if (paths.length === 0) throw new BitloomError('not_found', `no file matches ${pattern}`, { file: pattern });
  return paths.sort(compareScalars);
}
