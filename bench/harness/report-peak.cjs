// Preloaded into a child process: as it exits, writes its peak resident kilobytes to descriptor 3.
const { readFileSync, writeSync } = require('node:fs');

// On Linux maxRSS starts at the size of the parent, which here holds whole databases.
function peakKilobytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
}

if (require('node:worker_threads').isMainThread) process.on('exit', () => writeSync(3, String(peakKilobytes())));
