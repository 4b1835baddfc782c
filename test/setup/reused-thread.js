// A worker thread that runs the engine's own bundle for one database after another. See reuse-threads.js.
import { createRequire } from 'node:module';
import { parentPort } from 'node:worker_threads';

const { serveDatabase } = createRequire(import.meta.url)('#worker');

const unanswered = new Set();
let onRequest;
/** Each message brings a new object for the same memory, and the thread's working space is found by that object. */
let heap;

const port = {
  on(_, listener) {
    onRequest = listener;
  },
  postMessage(reply) {
    parentPort.postMessage(reply);
    unanswered.delete(reply.id);
  },
};

function staysOn() {
  // Nothing but the thread's end stops a task that is under way.
  if (unanswered.size > 0) return false;
  onRequest = undefined;
  parentPort.postMessage('spare');
  return true;
}

function serve(setup) {
  heap ??= setup.budget.heap;
  serveDatabase(port, { ...setup, budget: { ...setup.budget, heap } }, staysOn);
}

parentPort.on('message', (message) => {
  if (message.setup) return serve(message.setup);
  if (message.task) unanswered.add(message.id);
  onRequest?.(message);
});
