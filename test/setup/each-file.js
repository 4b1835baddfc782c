// Vitest runs this anew for each test file. What it imports runs once for each process.
import './register.js';
import './reuse-threads.js';
