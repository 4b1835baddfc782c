import { readFileSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';

const IN_MEMORY = '/dev/shm';
const ROOM_NEEDED = 2 * 2 ** 30;

/**
 * Where tests keep their files: in memory if that has room, which spares them thousands of waits for the disk.
 * What a crash leaves of unsynced files is tested on a simulated disk either way.
 */
export function temporaryFolder() {
  if (process.env.TMPDIR || process.platform !== 'linux') return tmpdir();
  // Some tests run programs that they have written there.
  const mount = readFileSync('/proc/mounts', 'utf8')
    .split('\n')
    .findLast((line) => line.includes(` ${IN_MEMORY} tmpfs rw`));
  if (!mount || mount.includes('noexec')) return tmpdir();
  const { bavail, bsize } = statfsSync(IN_MEMORY);
  return bavail * bsize >= ROOM_NEEDED ? IN_MEMORY : tmpdir();
}
