// Builds what is published: the bundle and its declarations. npm runs this for `npm pack` and for an install from git.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';

// Whatever else has been left there would otherwise be packed too.
rmSync('dist', { recursive: true, force: true });
await import('./build.js');
execFileSync('tsc', { stdio: 'inherit' });
