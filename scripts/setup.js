// Lets `npm test`, `npm run demo` and `npm run bench` work in a fresh clone.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// npm writes this file last, so an interrupted install is tried again.
if (!existsSync('node_modules/.package-lock.json')) execFileSync('npm', ['ci', '--include=dev'], { stdio: 'inherit' });
