// The tests open hundreds of databases, and new threads would load and warm up the engine again for each. So in a test
// process, the threads of a closed database serve the next one. BITLOOM_NEW_THREADS=1 turns this off, for a run or a test.
import { createRequire, syncBuiltinESMExports } from 'node:module';
import threads from 'node:worker_threads';

const { Worker } = threads;
const ENGINE = createRequire(import.meta.url).resolve('#worker');
/** A thread keeps to one shared memory. The source and each bundle have their own. */
const sparesByHeap = new Map();

/** To its pool, a thread that has become spare seems to have exited. */
function setAside(thread, spares) {
  thread.emit('exit', 0);
  for (const event of ['message', 'error', 'exit']) thread.removeAllListeners(event);
  thread.unref();
  spares.push(thread);
}

function takeThread(entry, options) {
  // A serving thread has limits and a priority of its own.
  if (entry !== ENGINE || options.workerData.serving || process.env.BITLOOM_NEW_THREADS)
    return new Worker(entry, options);
  const { heap } = options.workerData.budget;
  if (!sparesByHeap.has(heap)) sparesByHeap.set(heap, []);
  const spares = sparesByHeap.get(heap);
  const thread = spares.pop() ?? new Worker(new URL('reused-thread.js', import.meta.url), { execArgv: [] });
  thread.on('message', (message) => message === 'spare' && setAside(thread, spares));
  thread.ref();
  thread.postMessage({ setup: options.workerData });
  return thread;
}

threads.Worker = takeThread;
syncBuiltinESMExports();
