// Loaded into the steady controller. It tells what is still reachable from garbage that only awaits collection.
const { writeSync } = require('node:fs');

setInterval(() => {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  writeSync(1, `live bytes: ${heapUsed + external}\n`);
}, 5000).unref();
