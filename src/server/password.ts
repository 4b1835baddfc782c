import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, open, rm, writeFile } from 'node:fs/promises';
import { BitloomError } from '../api/index.js';

const OWNER_ONLY = 0o600;
const GROUP_AND_OTHERS = 0o077;
const RANDOM_BYTES = 24;

/** The password in a file that only its owner can read. A missing file is made, with a random one. */
export async function passwordFromFile(path: string): Promise<string> {
  if (!existsSync(path)) await generate(path);
  const file = await open(path);
  try {
    if ((await file.stat()).mode & GROUP_AND_OTHERS) {
      throw new BitloomError('invalid', `other users have access to ${path}; run chmod 600 on it`);
    }
    return (await file.readFile('utf8')).replace(/\r?\n$/, '');
  } finally {
    await file.close();
  }
}

/** A link appears whole and replaces nothing, so servers that start together agree on one password. */
async function generate(path: string): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    const password = randomBytes(RANDOM_BYTES).toString('hex');
    await writeFile(draft, `${password}\n`, { mode: OWNER_ONLY, flag: 'wx', flush: true });
    await link(draft, path);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === 'EEXIST') return;
    const message = `cannot create ${path} (${code}); set BITLOOM_PASSWORD, or name another --password-file`;
    throw new BitloomError('io', message, {}, { cause });
  } finally {
    if (existsSync(draft)) await rm(draft);
  }
}

export function sha256(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest();
}
