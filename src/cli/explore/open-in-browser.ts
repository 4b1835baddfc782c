import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { note } from '../output/terminal.js';

/**
 * Other users can read a command line, so the browser is given a private file that leads to the link.
 * The link is the command's own, and holds nothing that HTML would need escaped.
 */
export function openInBrowser(link: string): void {
  const folder = mkdtempSync(join(tmpdir(), 'bitloom-link-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, 'explore.html');
  const redirect = `<meta http-equiv="refresh" content="0; url=${link}"><a href="${link}">Open Bitloom</a>`;
  writeFileSync(file, `<!doctype html><title>Bitloom</title>${redirect}\n`, { mode: 0o600 });

  const opener = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  const giveUp = (): void => note('No browser could be started. Open the link yourself.');
  // Detached, so that Ctrl-C here does not close the browser.
  spawn(opener, [file], { detached: true, stdio: 'ignore' })
    .on('error', giveUp)
    .on('exit', (status) => status && giveUp())
    .unref();
}
